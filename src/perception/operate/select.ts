import { centreOf, type Point } from "../../desktop/geometry.ts";
import { RdpError } from "../../protocol/errors.ts";
import { ancestorsOf, describe, type Element, isInView, type Reading } from "../element.ts";
import { likeness, SAME } from "../names.ts";
import { theOne } from "../selector.ts";
import { setChecked } from "./check.ts";
import {
  click,
  type Hand,
  holdsItsPopup,
  LOOK,
  press,
  RESULT_MS,
  twinIn,
  undelivered,
  unfit,
} from "./hand.ts";
import { closeMenus, only } from "./menu.ts";
import { reach } from "./reach.ts";

export const CHOOSERS = ["combobox", "list", "listbox", "tablist", "tree", "table", "group"];
const CHOICES = new Set([
  "option",
  "menuitem",
  "menuitemradio",
  "listitem",
  "treeitem",
  "cell",
  "tab",
  "radio",
]);
const ARROW_WIDTH = 24;
/** How long a busy browser may take over each option that the arrow keys pass. */
const STEP_MS = 25;

export interface Chosen {
  value: string;
  verified: boolean;
}

/** Chooses from a drop-down, a list, tabs or a group of radio buttons. */
export async function selectOption(hand: Hand, holder: Element, name: string): Promise<Chosen> {
  if (!CHOOSERS.includes(holder.role)) throw unfit(holder, "chosen from");
  if (holder.role === "combobox") return fromDropDown(hand, holder, name);

  const choices = only(hand.latest, (element) => CHOICES.has(element.role) && isIn(element, holder));
  const option = theOne(choices, { name });
  if (option.role === "radio") return { value: option.name, verified: await setChecked(hand, option, true) };
  const isChosen = (twin: Element | undefined): boolean => !twin || twin.states.includes("selected");
  if (isChosen(option)) return { value: option.name, verified: true };
  await click(hand, (await reach(hand, option)).point);
  if (!(await hand.until((reading) => isChosen(twinIn(reading, option))))) throw notChosen(holder, name);
  return { value: option.name, verified: twinIn(hand.latest, option) !== undefined };
}

async function fromDropDown(hand: Hand, box: Element, name: string): Promise<Chosen> {
  if (box.value === name) return { value: name, verified: true };
  const { point } = await reach(hand, box, { pointOn: arrowOf });
  const closed = hand.latest;
  const known = new Set(closed.elements.map(({ id }) => id));
  const optionsIn = (reading: Reading): Reading =>
    only(reading, (element) => CHOICES.has(element.role) && (isIn(element, box) || !known.has(element.id)));
  const isOpen = (reading: Reading): boolean => optionsIn(reading).elements.some(isInView);

  if (!isOpen(closed)) {
    if (holdsItsPopup(box)) hand.attendTo(box);
    await click(hand, point);
    if (!(await hand.until(isOpen)))
      throw undelivered("rejected", `The ${describe(box)} was clicked, but showed no options.`, LOOK);
    await hand.readAtRest();
  }
  let option: Element;
  let steps = 0;
  try {
    option = theOne(optionsIn(hand.latest), { name });
    if (option.node?.isWeb && option.states.includes("offscreen"))
      steps = await stepTo(hand, option, optionsIn(hand.latest));
    else await click(hand, (await reach(hand, option)).point);
  } catch (error) {
    if (error instanceof RdpError) await closeMenus(hand, closed, 1);
    if (!(error instanceof RdpError) || error.code !== "ambiguous") throw error;
    const hint = "Open it with `click`, and then click with the selector of one of details.candidates.";
    throw new RdpError("ambiguous", error.message, hint, error.details);
  }
  const isDone = (reading: Reading): boolean => {
    const twin = twinIn(reading, box);
    return !twin || (!isOpen(reading) && likeness(option.name, twin.value ?? "") >= SAME);
  };
  if (!(await hand.until(isDone, RESULT_MS + steps * STEP_MS)))
    throw notChosen(twinIn(hand.latest, box) ?? box, name);
  return { value: option.name, verified: twinIn(hand.latest, box) !== undefined };
}

/** A browser does not tell where its options have scrolled to. The arrow keys pass over those that are disabled. */
async function stepTo(hand: Hand, option: Element, { elements }: Reading): Promise<number> {
  const options = elements.filter(({ states }) => !states.includes("disabled"));
  const [from, to] = [
    options.findIndex(({ states }) => states.includes("selected")),
    options.indexOf(option),
  ];
  if (to < 0) throw undelivered("disabled", `The ${describe(option)} is disabled.`, "Choose another.");
  await press(hand, `${(to > from ? "Down " : "Up ").repeat(Math.abs(to - from))}Enter`);
  return Math.abs(to - from);
}

/** The rest of a box that can be typed in opens nothing. */
function arrowOf({ box }: Element): Point {
  return { ...centreOf(box), x: box.x + box.width - (Math.min(box.width, ARROW_WIDTH) >> 1) - 1 };
}

function isIn(element: Element, { id }: Element): boolean {
  return ancestorsOf(element).some((outer) => outer.id === id);
}

function notChosen(holder: Element, name: string): RdpError {
  const message = `${JSON.stringify(name)} was clicked, but the ${describe(holder)} does not show it as chosen.`;
  return undelivered("rejected", message, LOOK, { value: holder.value });
}
