import { centreOf } from "../../desktop/geometry.ts";
import { RdpError } from "../../protocol/errors.ts";
import { method } from "../accessibility/inquiry.ts";
import { describe, type Element, type Reading } from "../element.ts";
import { click, type Hand, LOOK, press, twinIn, undelivered, unfit } from "./hand.ts";
import { isVeiled } from "./page.ts";
import { reach } from "./reach.ts";

const HIDDEN_SIZE = 2;
const RADIOS = ["radio", "menuitemradio"];
export const CHECKABLE = ["checkbox", "switch", "menuitemcheckbox", ...RADIOS];

/** Resolves to whether the control showed the state afterwards. One that closes with its menu cannot. */
export async function setChecked(hand: Hand, found: Element, on: boolean): Promise<boolean> {
  // A check box in a table of GTK 3 is a cell that has no text.
  const isBareCell =
    found.role === "cell" && !found.name && found.node?.length === undefined && !found.node?.isWeb;
  if (!CHECKABLE.includes(found.role) && found.node?.role !== "toggle" && !isBareCell)
    throw unfit(found, "turned on or off");
  const stateIn = (reading: Reading): boolean | "mixed" | "gone" => {
    const states = twinIn(reading, found)?.states;
    return !states ? "gone" : states.includes("mixed") ? "mixed" : states.includes("checked");
  };
  if (stateIn(hand.latest) === on) return true;
  if (!on && RADIOS.includes(found.role))
    throw undelivered(
      "radio",
      `The ${describe(found)} cannot be turned off.`,
      "Turn on another of its group.",
    );

  const toggle = await toggleOf(hand, found);
  hand.attendTo(found);
  // A box of three states may pass through the third on its way.
  for (let before = stateIn(hand.latest), clicks = 0; clicks < 2; clicks++) {
    await toggle();
    await hand.until((reading) => stateIn(reading) !== before);
    const after = stateIn(hand.latest);
    if (after === on || after === "gone") return after === on;
    if (after === before) break;
    before = after;
  }
  throw undelivered(
    "rejected",
    `The ${describe(found)} was clicked, but did not turn ${on ? "on" : "off"}.`,
    LOOK,
  );
}

/** A page that draws its own mark shrinks the real box to a dot. No click meets that, but the keyboard does. */
async function toggleOf(hand: Hand, found: Element): Promise<() => Promise<void>> {
  try {
    const { point } = await reach(hand, found);
    return () => click(hand, point);
  } catch (error) {
    const { node, states = [] } = twinIn(hand.latest, found) ?? {};
    const isCoveredInPage = RdpError.from(error).details.reason === "covered" && !states.includes("covered");
    if (!isCoveredInPage || !node?.isWeb || !node.box) throw error;
    if (Math.max(node.box.width, node.box.height) > HIDDEN_SIZE || (await isVeiled(hand, node))) throw error;
    await hand.request(method(node.address, "Component", "GrabFocus"), centreOf(node.box));
    if (!(await hand.until((reading) => twinIn(reading, found)?.states.includes("focused")))) throw error;
    return () => press(hand, "space");
  }
}
