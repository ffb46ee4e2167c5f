import type { Layout } from "../../desktop/desktop.ts";
import { type Box, centreOf, covers, intersection, wholeOf } from "../../desktop/geometry.ts";
import { surfaceAt } from "../../desktop/layout.ts";
import { isOneColour } from "../../screen/frame.ts";
import type { Scene } from "../../screen/scene.ts";
import { panesOf } from "../accessibility/frames.ts";
import { CAPTIONED } from "../accessibility/roles.ts";
import { type Element, isInView, type Reading, windowOf } from "../element.ts";
import { matching, type Selector } from "../selector.ts";
import { uncovered } from "../uncovered.ts";

/** A part of the screen in which to look at pixels. */
export interface Area {
  box: Box;
  /** The window or pop-up that it is on. If there is none, it is whatever no other area has. */
  surface?: number;
  /** The parent of what is found in it. */
  holder: Element;
  /** Parts of it that a tree tells of. */
  known?: Box[];
}

/** Every window and pop-up in view, the top one first, and then the rest of the screen. */
export function allAreas({ elements }: Reading, { frame, layout, windows }: Scene): Area[] {
  const screen = wholeOf(frame);
  const holderOf = (name: string, box: Box, surface?: number): Element => {
    const told = elements.find(({ node }) => node && node.surface === surface);
    if (told) return windowOf(told);
    return { id: `surface ${surface}`, source: "ocr", role: "window", name, states: [], box };
  };
  const panes = panesOf(windows, layout).flatMap(({ surface: { id, box: whole }, window }) => {
    const box = intersection(window?.box ?? whole, screen);
    if (!box || !uncovered(box, id, layout)) return [];
    // A pop-up belongs to the window that has the focus.
    const { title = "" } = window ?? windows.find((each) => each.id === layout.focus?.window) ?? {};
    return { box, surface: id, holder: holderOf(title, box, id) };
  });
  return [...panes, { box: screen, holder: holderOf("", screen) }];
}

/** What no tree tells of: windows and pop-ups without one, canvases, or a whole screen that has no windows. */
export function blindAreas(reading: Reading, scene: Scene): Area[] {
  const all = allAreas(reading, scene);
  const shown = reading.elements.filter(isInView);
  const canvases = shown
    .filter((element) => element.role === "canvas" && !windowOf(element).states.includes("blocked"))
    .map((holder) => {
      const surface = holder.node?.surface;
      const known = shown.filter(
        ({ role, node }) => node?.surface === surface && (role === "text" || CAPTIONED.has(role)),
      );
      return { box: holder.box, surface, holder, known: known.map(({ box }) => box) };
    });
  const isBlind = ({ holder, surface, box }: Area): boolean =>
    holder.source === "ocr" &&
    (surface !== undefined || (all.length === 1 && !isOneColour(scene.frame, box)));
  return [...all.filter(isBlind), ...canvases];
}

/** Those that are in the window and the container that a selector names. */
export function narrowedAreas(areas: Area[], { elements }: Reading, { window, within }: Selector): Area[] {
  const probes = areas.map(({ holder }): Element => ({ ...holder, role: "text", name: "", parent: holder }));
  const among = new Set([...elements, ...areas.map(({ holder }) => holder), ...probes]);
  const kept = matching([...among], { window, within }).map(({ element }) => element);
  return areas.filter((_, at) => kept.includes(probes[at] as Element));
}

/** The area that shows the middle of a box. */
export function areaOf(box: Box, areas: Area[], layout: Layout): Area | undefined {
  const middle = centreOf(box);
  const top = surfaceAt(layout, middle);
  if (top?.isTooltip) return undefined;
  return areas.find(
    (area) =>
      (area.surface ?? top?.id) === top?.id &&
      covers(area.box, middle) &&
      !area.known?.some((known) => covers(known, middle)),
  );
}

/** Whether a text may go on under another window, or past the screen's edge, as "Save" does in "Save As". */
export function mayGoOn(box: Box, { frame, layout }: Scene): boolean {
  const { x, y } = centreOf(box);
  const own = surfaceAt(layout, { x, y });
  return [box.x - box.height, box.x + box.width + box.height].some((beside) => {
    const point = { x: beside, y };
    return (
      own && covers(own.box, point) && (surfaceAt(layout, point) !== own || !covers(wholeOf(frame), point))
    );
  });
}
