import { centreOf, covers, type Point } from "../../desktop/geometry.ts";
import { ABOUT, method, property } from "../accessibility/inquiry.ts";
import { type Address, idOf, lineOf, type Node } from "../accessibility/node.ts";
import { MENU_ITEMS } from "../accessibility/roles.ts";
import { describe, type Element, type Gap, isInView, type Reading, windowOf } from "../element.ts";
import { type Hand, undelivered } from "./hand.ts";
import { scrollIntoView } from "./scroll.ts";

/** GTK 3 stretches these over a whole row, and Qt takes a click only on the mark or the words. */
const MARKED = new Set(["checkbox", "radio"]);
const MARK_WIDTH = 20;
const HIT_TESTS = 4;
const MAX_HIT_DEPTH = 30;

export interface Reached {
  element: Element;
  point: Point;
}

export interface Purpose {
  /** False for input that does not press the control. */
  presses?: boolean;
  mayScroll?: boolean;
  pointOn?(element: Element): Point;
}

/** Brings an element into view, and gives a point at which the pointer would meet it and nothing else. */
export async function reach(hand: Hand, found: Element, purpose: Purpose = {}): Promise<Reached> {
  const { presses = true, mayScroll = true, pointOn = usualPoint } = purpose;
  const refuse = async (element: Element, reason: string, state: string, hint: string): Promise<never> => {
    // What has come over it since the observation is the gate's to report.
    if (!element.states.includes("offscreen")) await hand.check(centreOf(element.box));
    throw undelivered(reason, `The ${describe(element)} is ${state}.`, hint);
  };
  const covered = (element: Element): Promise<never> =>
    refuse(element, "covered", "covered", "Close what lies over it, or use `windows focus`.");

  const isFrozen = ({ reason, box }: Gap): boolean =>
    reason === "not_responding" && covers(box, centreOf(found.box));
  if (!found.node && hand.latest.gaps.some(isFrozen))
    await refuse(
      found,
      "not_responding",
      "in an app that is not responding",
      "Wait, and take a new snapshot.",
    );
  if (windowOf(found).states.includes("blocked"))
    await refuse(found, "blocked", "blocked by a dialog", "Answer the dialog first.");
  if (presses && isBehindPopup(hand.latest, found))
    await refuse(
      found,
      "blocked",
      "behind an open menu or pop-up",
      "Close that first, as with `key --keys Escape`.",
    );
  if (presses && found.states.includes("disabled"))
    await refuse(found, "disabled", "disabled", "Take a snapshot to see what the app is waiting for.");
  if (!mayScroll && found.states.includes("offscreen"))
    await refuse(found, "offscreen", "out of view", "Scroll until both ends of the drag are in view.");

  const element = found.states.includes("offscreen") ? await scrollIntoView(hand, found) : found;
  if (element.states.includes("covered")) await covered(element);
  const point = pointOn(element);
  if (
    !element.node?.isWeb ||
    element.node.surface !== pageOf(element.node).surface ||
    (await isHit(hand, element.node, point))
  )
    return { element, point };

  // It may lie under a sticky header, or beyond the edge of a part that scrolls.
  if (!mayScroll || (await isVeiled(hand, element.node))) await covered(element);
  const moved = await scrollIntoView(hand, element);
  if (!moved.node || !(await isHit(hand, moved.node, pointOn(moved)))) await covered(moved);
  return { element: moved, point: pointOn(moved) };
}

/** A toolkit takes a click beside its pop-up only as the sign to close it. */
export function isBehindPopup({ elements }: Reading, { node, role }: Element): boolean {
  if (!node || node.isInPopup || node.toolkit === "chromium" || MENU_ITEMS.has(role)) return false;
  const open = elements.flatMap((other) =>
    other.node?.isInPopup && other.node.address[0] === node.address[0] && isInView(other) ? [other.node] : [],
  );
  return open.length > 0 && !open.some((part) => lineOf(part).includes(node));
}

function usualPoint({ role, box, node }: Element): Point {
  const centre = centreOf(box);
  return MARKED.has(role) && node?.toolkit === "qt"
    ? { ...centre, x: box.x + (Math.min(box.width, MARK_WIDTH) >> 1) }
    : centre;
}

/** What is fully covered by a layer as large as the page stays covered wherever it is scrolled to. */
async function isVeiled(hand: Hand, node: Node): Promise<boolean> {
  const { shown } = pageOf(node);
  if (!shown || !node.shown) return true;
  const inquiry = await hand.inquire();
  const hit = await inquiry.address(hitTest(pageOf(node), centreOf(node.shown)));
  const box = hit && (await inquiry.box(ABOUT.extents(hit)));
  return (
    box !== undefined &&
    !lineOf(node).some(({ address }) => hit && idOf(address) === idOf(hit)) &&
    box.height > 0.9 * shown.height
  );
}

function pageOf(node: Node): Node {
  return lineOf(node).findLast(({ isWeb }) => isWeb) ?? node;
}

function hitTest(page: Node, { x, y }: Point) {
  return method(page.address, "Component", "GetAccessibleAtPoint", "iiu", x, y, 0);
}

/** Boxes do not tell what lies on top in a web page. A browser's first answer is a guess, while it asks the page. */
async function isHit(hand: Hand, node: Node, point: Point): Promise<boolean> {
  const ask = async (): Promise<boolean> => {
    const inquiry = await hand.inquire();
    let at: Address | undefined = await inquiry.address(hitTest(pageOf(node), point));
    for (let depth = 0; at && depth < MAX_HIT_DEPTH; depth++) {
      if (idOf(at) === idOf(node.address)) return true;
      at = await inquiry.address(property(at, "Accessible", "Parent"));
    }
    return false;
  };
  await ask();
  for (let tries = 0; tries < HIT_TESTS; tries++) {
    await hand.rest();
    if (await ask()) return true;
  }
  return false;
}
