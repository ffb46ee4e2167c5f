// Finds the words by which a later run will find the control that some input goes to.
import { area, covers, type Point } from "../../../desktop/geometry.ts";
import type { Line } from "../../../flows/record/entries.ts";
import { PASSIVE, ROLES } from "../../../perception/accessibility/roles.ts";
import { describe, type Element, isInView, type Reading, windowOf } from "../../../perception/element.ts";
import { SAME } from "../../../perception/names.ts";
import { isExact } from "../../../perception/ocr/drawn.ts";
import { isBehindPopup } from "../../../perception/operate/reach.ts";
import { matching, type Selector, uniqueSelector } from "../../../perception/selector.ts";
import { type Look, matchesOf, withBlindAreas } from "../../pixel-sight.ts";
import type { Sight } from "../../sight.ts";

export interface Target extends Pick<Line, "note"> {
  where: Selector | Point;
  element?: Element;
}

const MAX_NAME_LENGTH = 200;
const READABLE = ["text", "heading", "img"];

export function byPlace({ x, y }: Point, reason = "Nothing there has a name"): Target {
  return { where: { x, y }, note: `By coordinates, which hold only while the layout does. ${reason}.` };
}

/** A selector that fits this element of the tree and no other. */
export function nameOf({ elements }: Reading, element: Element): Target | undefined {
  const { name, role } = element;
  const plain: Selector = {
    ...(name && name.length <= MAX_NAME_LENGTH && { name }),
    ...(ROLES.includes(role) && { role }),
  };
  const rivals = (plain.name ?? plain.role) ? matching(elements, plain, SAME) : [];
  const place = rivals.findIndex((match) => match.element === element);
  const unique = rivals.length === 1 && place === 0 ? plain : uniqueSelector(elements, element, plain);
  if (unique && (plain.name ?? plain.role)) return { where: unique, element };
  const note = `By its place among ${rivals.length} controls that are alike.`;
  return place < 0 ? undefined : { where: { ...plain, nth: place + 1 }, element, note };
}

/** The same for a text that was read from pixels. */
export async function nameOfDrawn(sight: Sight, look: Look, text: Element, at: Point): Promise<Target> {
  const where = { name: text.name };
  const [only, rival] = text.name ? (await matchesOf(sight, look, where)).matches : [];
  const isIt = only && !rival && isExact(only) && covers(only.element.box, at);
  return isIt ? { where } : byPlace(at, "No text there is clear and the only one of its kind");
}

/** `presses` is false for input that only has to be over the right control. */
export async function targetAt(sight: Sight, look: Look, at: Point, presses: boolean): Promise<Target> {
  const under = (elements: Element[]): Element[] =>
    elements.filter((each) => each.parent && isInView(each) && covers(each.box, at));
  const { reading } = look;
  const all = under(reading.elements);
  const top = all.find(({ node }) => node?.isInPopup) ?? all[0];
  // The last in reading order is the innermost, and is drawn over the others.
  const layer = all
    .filter((each) => top && windowOf(each) === windowOf(top) && each.node?.isInPopup === top.node?.isInPopup)
    .reverse()
    .sort((a, b) => area(a.box) - area(b.box));
  const element =
    layer.find(({ role }) => !PASSIVE.has(role)) ??
    layer.find(({ role, name }) => !presses || (name && READABLE.includes(role)));
  if (!element) {
    const text = under((await withBlindAreas(sight, look)).elements).find(({ source }) => source === "ocr");
    return text ? nameOfDrawn(sight, look, text, at) : byPlace(at);
  }
  if (presses && isBehindPopup(reading, element)) return byPlace(at, "It only closed a menu");
  if (presses && goesByPlace(element, at))
    return byPlace(at, `It matters where the ${describe(element)} is hit`);
  const target = nameOf(reading, element) ?? byPlace(at);
  const movesCaret = presses && element.role === "textbox" && element.value && !target.note;
  return movesCaret
    ? {
        ...target,
        note: "A replay clicks the middle of this field, which may put the caret elsewhere in its text.",
      }
    : target;
}

/** A click by name lands in the middle, which for these is not the same click. */
function goesByPlace({ role, states, value, box }: Element, { x }: Point): boolean {
  if (role === "spinbutton") return x > box.x + Math.max(box.width / 2, box.width - 2.5 * box.height);
  return role === "slider" || role === "canvas" || (states.includes("multiline") && Boolean(value));
}
