import { centreOf, covers, type Point } from "../../desktop/geometry.ts";
import { lineOf } from "../accessibility/node.ts";
import { MENU_ITEMS } from "../accessibility/roles.ts";
import { describe, type Element, type Gap, isInView, type Reading, windowOf } from "../element.ts";
import { type Hand, undelivered } from "./hand.ts";
import { freePoint, isVeiled, PLACES, scrollPage } from "./page.ts";
import { scrollIntoView, unreachable } from "./scroll.ts";

/** GTK 3 stretches these over a whole row, and Qt takes a click only on the mark or the words. */
const MARKED = new Set(["checkbox", "radio"]);
const MARK_WIDTH = 20;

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

  const { node } = found;
  if (!node?.isWeb || node.isInPopup) {
    const element = found.states.includes("offscreen") ? await scrollIntoView(hand, found) : found;
    return element.states.includes("covered") ? covered(element) : { element, point: pointOn(element) };
  }

  // In a page it may also lie under a sticky header, or beyond the edge of a part that scrolls.
  let element = found;
  for (const place of [...(mayScroll ? PLACES : []), undefined]) {
    const point = isInView(element) && (await freePoint(hand, element, pointOn(element)));
    if (point) return { element, point };
    if (!place || (isInView(element) && element.node && (await isVeiled(hand, element.node)))) break;
    element = (await scrollPage(hand, element, place)) ?? element;
  }
  if (element.states.includes("offscreen")) throw unreachable(element);
  return covered(element);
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
  if (!MARKED.has(role) || node?.toolkit !== "qt") return centre;
  // A group that can be turned off has its mark in its title.
  const y = node.children.length > 0 ? box.y + (Math.min(box.height, MARK_WIDTH) >> 1) : centre.y;
  return { x: box.x + (Math.min(box.width, MARK_WIDTH) >> 1), y };
}
