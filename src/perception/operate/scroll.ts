import { type Box, centreOf, covers, type Point } from "../../desktop/geometry.ts";
import { holding, scrolling } from "../../desktop/gestures.ts";
import { KEY } from "../../desktop/keysyms.ts";
import type { RdpError } from "../../protocol/errors.ts";
import { property, setNumber } from "../accessibility/inquiry.ts";
import { descendantsOf, lineOf, type Node } from "../accessibility/node.ts";
import { FIELDS } from "../accessibility/roles.ts";
import { describe, type Element } from "../element.ts";
import { type Hand, twinIn, undelivered } from "./hand.ts";

const MAX_ROUNDS = 30;
const MAX_PAGES = 200;
const FAR_PAGES = 5;
const MAX_WHEEL_STEPS = 2000;
/** More than a step of the wheel scrolls in most toolkits, so that the first guess falls short. */
const WHEEL_PIXELS = 100;
const MOVE_MS = 700;

type Axis = "x" | "y";
const SIZE = { x: "width", y: "height" } as const;

/** How far something is from the middle of what scrolls it. */
interface Offset {
  scroller: Node;
  view: Box;
  axis: Axis;
  /** In pixels. */
  distance: number;
}

/** Scrolls until a toolkit's widget is in view, and gives it as it is then. */
export async function scrollIntoView(hand: Hand, start: Element): Promise<Element> {
  const { node } = start;
  const moved = await (node?.isAway && !node.cell ? leaf : steer)(hand, start);
  if (moved && !moved.states.includes("offscreen")) return moved;
  throw unreachable(start);
}

export function unreachable(element: Element): RdpError {
  return undelivered(
    "offscreen",
    `The ${describe(element)} could not be scrolled into view.`,
    "Open or enlarge what holds it, or use `scroll`.",
  );
}

/** Toolkits cannot be asked to show a widget, so each round moves towards it and measures what that did. */
async function steer(hand: Hand, start: Element): Promise<Element | undefined> {
  let element: Element | undefined = start;
  let pixelsPerStep = WHEEL_PIXELS;
  // Qt shows no bar for a table, but there Shift makes each step of the wheel a whole page.
  let mayPage = start.node?.toolkit === "qt" || start.parent?.node?.toolkit === "qt";
  for (let round = 0; round < MAX_ROUNDS && element?.states.includes("offscreen"); round++) {
    const offset = offsetOf(hand, element);
    if (!offset) break;
    const page = offset.view[SIZE[offset.axis]];
    const byPages = mayPage && Math.abs(offset.distance) > FAR_PAGES * page;
    const steps = (await moveBar(hand, offset))
      ? 0
      : await turnWheel(hand, offset, byPages ? page : pixelsPerStep, byPages);
    const distanceNow = (): number => {
      const twin = twinIn(hand.latest, start);
      return (twin && offsetOf(hand, twin)?.distance) ?? 0;
    };
    await hand.rest();
    if (!(await hand.until(() => distanceNow() !== offset.distance, MOVE_MS))) {
      if (!byPages) break;
      mayPage = false;
    } else if (steps > 0 && !byPages) pixelsPerStep = Math.abs(offset.distance - distanceNow()) / steps;
    element = twinIn(hand.latest, start);
  }
  return element;
}

/** GTK 3 does not say where a widget is until it is in view, so this goes page by page, down and then up. */
async function leaf(hand: Hand, start: Element): Promise<Element | undefined> {
  const ways = [
    ["y", 1],
    ["y", -1],
    ["x", 1],
    ["x", -1],
  ] as const;
  for (const [axis, sign] of ways) {
    for (let page = 0; page < MAX_PAGES; page++) {
      const twin = twinIn(hand.latest, start);
      const scroller = twin?.node && lineOf(twin.node).find(({ shown }) => shown);
      if (!scroller?.shown || !twin?.states.includes("offscreen")) return twin;
      const view = scroller.shown;
      if (!(await moveBar(hand, { scroller, view, axis, distance: sign * 0.9 * view[SIZE[axis]] }))) break;
      await hand.rest();
      await hand.read();
    }
  }
  return undefined;
}

function offsetOf({ latest }: Hand, element: Element): Offset | undefined {
  const node = element.node ?? latest.elements.find(({ parent }) => parent === element)?.node;
  if (!node) return undefined;
  // The nearest thing around it that is in view cuts it off, or is itself cut off by what does.
  const line = lineOf(node);
  const inner = line.findIndex((each) => each.shown);
  const scroller = line[inner];
  const hidden = line.slice(0, inner).findLast((each) => each.box && each.role !== "generic") ?? node;
  const view = scroller?.shown;
  const box = (node.cell && scroller === node.parent && placeOfCell(node)) || hidden.box;
  if (!scroller || !view || !box) return undefined;
  const isLevel = box.y + box.height > view.y && box.y < view.y + view.height;
  const axis = isLevel && !covers(view, centreOf(box)) && !isAbove(box, view) ? "x" : "y";
  return { scroller, view, axis, distance: centreOf(box)[axis] - centreOf(view)[axis] };
}

/** A row can be out of view under its table's headers. */
function isAbove(box: Box, view: Box): boolean {
  return box.x + box.width > view.x && box.x < view.x + view.width;
}

/** Tables give no place, or a false one, for a cell that is scrolled away. It is reckoned from one in view. */
function placeOfCell({ cell, parent }: Node): Box | undefined {
  const inView = parent?.children.filter((other) => other.shown && other.cell?.row !== undefined) ?? [];
  const level = inView.filter((other) => other.cell?.column === cell?.column);
  const { box, cell: known } = level[level.length >> 1] ?? inView[inView.length >> 1] ?? {};
  if (!box || known?.row === undefined || cell?.row === undefined) return undefined;
  const x = box.x + (cell.column - known.column) * box.width;
  return { ...box, x, y: box.y + (cell.row - known.row) * box.height };
}

/** Sets the scroll bar, which covers any distance at once. False if there is none that can be set. */
async function moveBar(hand: Hand, { scroller, view, axis, distance }: Offset): Promise<boolean> {
  const bar = barOf(scroller, axis);
  if (!bar) return false;
  const inquiry = await hand.inquire();
  const [least, now, most] = await Promise.all(
    ["Minimum", "Current", "Maximum"].map((which) =>
      inquiry.number(property(bar.address, "Value", `${which}Value`)),
    ),
  );
  if (least === undefined || now === undefined || most === undefined || most <= least) return false;
  // A table's bar may count in rows. The rest count in pixels.
  const cell = scroller.children.find((child) => child.shown && child.cell?.row !== undefined)?.box;
  const lines = axis === "y" ? scroller.rows : scroller.columns;
  const unit = cell && lines && most - least <= lines ? cell[SIZE[axis]] : scroller.scale;
  const wanted = Math.min(most, Math.max(least, Math.round(now + distance / unit)));
  if (wanted === now) return false;
  await hand.request(setNumber(bar.address, wanted), centreOf(view));
  return (await (await hand.inquire()).number(property(bar.address, "Value", "CurrentValue"))) !== now;
}

/** The bar of the nearest thing that has one beside its content. */
function barOf(scroller: Node, axis: Axis): Node | undefined {
  const isBar = ({ role, box }: Node): boolean =>
    role === "scrollbar" && box !== undefined && box.height > box.width === (axis === "y");
  for (const outer of lineOf(scroller)) {
    // Qt wraps each bar in a widget of its size.
    const wrapped = outer.children.flatMap(({ children }) => (children.length === 1 ? children : []));
    const bar = [...outer.children, ...wrapped].find(isBar);
    // GTK 4 keeps the value in a part of the bar.
    if (bar) return bar.toolkit === "gtk4" ? bar.children[0] : bar;
  }
  return undefined;
}

/** Resolves to the number of steps. */
async function turnWheel(
  hand: Hand,
  offset: Offset,
  pixelsPerStep: number,
  withShift: boolean,
): Promise<number> {
  const { axis, distance } = offset;
  const at = harmlessPoint(offset);
  if (!at) return 0;
  const steps = Math.min(MAX_WHEEL_STEPS, Math.max(1, Math.round(Math.abs(distance) / pixelsPerStep)));
  const signed = Math.sign(distance) * steps;
  const turns = axis === "x" ? scrolling(at, signed, 0) : scrolling(at, 0, signed);
  await hand.perform(holding(withShift ? [KEY.shift] : [], turns));
  return steps;
}

/** The wheel changes the value of a field that passes under it. */
function harmlessPoint({ scroller, view, axis }: Offset): Point | undefined {
  const across: Axis = axis === "y" ? "x" : "y";
  const fields = descendantsOf(scroller).flatMap(({ role, box }) =>
    box && (FIELDS.has(role) || role === "tablist") ? [box] : [],
  );
  const [from, length] = [view[across], view[SIZE[across]]];
  const place = [length >> 1, length - 3, 2, length >> 2]
    .map((step) => from + step)
    .find((at) => fields.every((box) => at < box[across] || at >= box[across] + box[SIZE[across]]));
  return place === undefined ? undefined : { ...centreOf(view), [across]: place };
}
