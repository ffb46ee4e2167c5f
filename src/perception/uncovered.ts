import type { Layout } from "../desktop/desktop.ts";
import { area, type Box, intersection } from "../desktop/geometry.ts";

/** A large part of a box on some surface that nothing lies over, if there is one. */
export function uncovered(
  box: Box,
  surface: number,
  { surfaces }: Layout,
  layers: Box[] = [],
): Box | undefined {
  const above = surfaces.slice(surfaces.findIndex(({ id }) => id === surface) + 1);
  const covers = [...above.filter(({ isTooltip }) => !isTooltip).map((other) => other.box), ...layers];
  return covers.reduce<Box | undefined>((rest, cover) => rest && beside(rest, cover), box);
}

function beside(box: Box, cover: Box): Box | undefined {
  const hidden = intersection(box, cover);
  if (!hidden) return box;
  const [right, bottom] = [hidden.x + hidden.width, hidden.y + hidden.height];
  return [
    { ...box, width: hidden.x - box.x },
    { ...box, height: hidden.y - box.y },
    { ...box, x: right, width: box.x + box.width - right },
    { ...box, y: bottom, height: box.y + box.height - bottom },
  ]
    .filter((part) => area(part) > 0)
    .sort((a, b) => area(b) - area(a))[0];
}
