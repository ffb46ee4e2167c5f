import { type Box, type Point, sameSize } from "../desktop/geometry.ts";
import { scaleOf, toScreen, type View } from "../screen/view.ts";

export const MAX_WINDOW_SIDE = 16_384;

/** The parts of a window's place that are given in an image's pixels, in the screen's. */
export function placeOnScreen(view: View, { x, y, width, height }: Partial<Box>): Partial<Box> {
  const corner = toScreen(view, { x: x ?? 0, y: y ?? 0 });
  const scaled = (length: number | undefined): number | undefined =>
    length && Math.min(MAX_WINDOW_SIDE, Math.max(1, Math.round(length / scaleOf(view))));
  return {
    x: x === undefined ? x : corner.x,
    y: y === undefined ? y : corner.y,
    width: scaled(width),
    height: scaled(height),
  };
}

const sameCorner = (a: Point, b: Point): boolean => a.x === b.x && a.y === b.y;

export const sameBox = (a: Box, b: Box): boolean => sameCorner(a, b) && sameSize(a, b);

/** Whether both its corner and its size have changed, if asked to. A window manager sees to one and then the other. */
export function hasFollowed({ from, to }: { from: Box; to: Box }, box: Box): boolean {
  return [sameCorner, sameSize].every((same) => same(from, to) || !same(from, box));
}
