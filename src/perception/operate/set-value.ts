import { centreOf, type Point } from "../../desktop/geometry.ts";
import { RdpError } from "../../protocol/errors.ts";
import { textOf } from "../accessibility/details.ts";
import { property, setNumber } from "../accessibility/inquiry.ts";
import { descendantsOf, has, type Node } from "../accessibility/node.ts";
import { describe, type Element, type Reading, windowOf } from "../element.ts";
import { click, type Hand, press, twinIn, undelivered, unfit } from "./hand.ts";
import { reach } from "./reach.ts";
import { hasTaken, numberOf } from "./values.ts";

export const SETTABLE = ["textbox", "spinbutton", "combobox", "slider", "cell"];
/** Longer text is pasted, as is any with a tab or a line end, which an editor would act on if typed. */
const MAX_TYPED = 2000;
const QUOTED_LENGTH = 200;
const FOCUS_MS = 500;
const INSET = 8;

export interface Entered {
  /** What the field shows now. A password's is never read. */
  value?: string;
  verified: boolean;
}

/** Replaces what a field holds, by the keys that a person would press, and reads it back. */
export async function setValue(hand: Hand, found: Element, value: string): Promise<Entered> {
  const { node, role, states } = found;
  if (!node || !SETTABLE.includes(role) || (role === "combobox" && !editorOf(found)))
    throw unfit(found, "given a value");
  if (states.includes("readonly") && !states.includes("disabled"))
    throw undelivered("readonly", `The ${describe(found)} is read-only.`, "Choose another field.");
  if (!states.includes("multiline") && /[\t\n\r]/.test(value)) {
    throw new RdpError(
      "usage",
      `The ${describe(found)} takes one line, and the value has a tab or a line end.`,
      "Leave that out. To send the form afterwards, use `key --keys Enter`.",
    );
  }
  await checkRange(hand, found, node, value);

  const { point } = await reach(hand, found, { pointOn: startOf });
  if (role === "slider") await hand.request(setNumber(node.address, numberOf(value) ?? 0), point);
  else await enter(hand, found, point, value);
  return verify(hand, found, value);
}

async function checkRange(hand: Hand, field: Element, { address }: Node, value: string): Promise<void> {
  const number = numberOf(value);
  if (field.role === "slider" && number === undefined)
    throw new RdpError("usage", `The ${describe(field)} takes a number.`, "Give one such as 12 or 0.5.");
  if (number === undefined || (field.role !== "slider" && field.role !== "spinbutton")) return;
  const inquiry = await hand.inquire();
  const [least = 0, most = 0] = await Promise.all(
    ["MinimumValue", "MaximumValue"].map((name) => inquiry.number(property(address, "Value", name))),
  );
  if (least < most && (number < least || number > most))
    throw undelivered(
      "range",
      `The ${describe(field)} goes from ${least} to ${most}.`,
      "Give a value in that range.",
    );
}

async function enter(hand: Hand, field: Element, point: Point, value: string): Promise<void> {
  const isFocused = (reading: Reading): boolean =>
    twinIn(reading, field)?.states.includes("focused") ?? false;
  await click(hand, point);
  if (!(await hand.until(isFocused)))
    throw undelivered("unfocused", `The ${describe(field)} was clicked, but did not take the focus.`, LOOK);

  const isMultiline = field.states.includes("multiline");
  const isPasted = /[\t\n\r]/.test(value) || value.length > MAX_TYPED;
  // In a table, Ctrl+A would select every cell.
  if (field.role !== "cell" && field.node?.role !== "date") await press(hand, "ctrl+a");
  if (value === "") await press(hand, field.role === "cell" ? "Delete" : "BackSpace");
  else await (isPasted ? hand.paste(value) : hand.type(value));
  if (field.role === "cell") return press(hand, "Enter");
  if (isMultiline) return;

  // Leaving a field commits it. Enter would also press its dialog's default button.
  const before = twinIn(await hand.read(), field);
  if (!before?.states.includes("focused")) return;
  if (value && before.value !== value && before.value?.startsWith(value) && field.role !== "spinbutton")
    await press(hand, "Delete");
  await press(hand, "Tab");
  const heir = await hand.until(
    (reading) => !isFocused(reading) && reading.elements.find(({ states }) => states.includes("focused")),
    FOCUS_MS,
  );
  const left = twinIn(hand.latest, field);
  if (heir && left && windowOf(heir) === windowOf(left)) await press(hand, "shift+Tab");
}

async function verify(hand: Hand, field: Element, wanted: string): Promise<Entered> {
  const isPassword = field.states.includes("password");
  const length = [...wanted].length;
  const isRight = (twin: Element): boolean => {
    const node = editorOf(twin) ?? twin.node;
    if (isPassword || twin.states.includes("password"))
      return node?.length === length || node?.length === wanted.length;
    const shown = shownBy(twin);
    return (
      hasTaken(wanted, shown, twin.role) ||
      ((node?.length ?? 0) > [...shown].length && wanted.startsWith(shown))
    );
  };
  await hand.until((reading) => {
    const twin = twinIn(reading, field);
    return !twin || isRight(twin);
  });
  const twin = twinIn(hand.latest, field);
  // The app may have moved on, as after the last digit of a code.
  if (!twin?.node) return { verified: false };
  if (isPassword || twin.states.includes("password")) {
    if (isRight(twin)) return { verified: true };
    throw undelivered("rejected", `The ${describe(field)} did not take every character.`, LOOK);
  }
  const isCutShort = (twin.node.length ?? 0) > [...shownBy(twin)].length;
  const whole = isCutShort && (await textOf(await hand.inquire(), twin.node, length + 1)).value;
  const shown = whole || shownBy(twin);
  const quoted = [...shown].slice(0, QUOTED_LENGTH).join("");
  if (hasTaken(wanted, shown, twin.role)) return { value: quoted, verified: true };
  throw undelivered(
    "rejected",
    `The ${describe(field)} shows ${JSON.stringify(quoted)}, which is not the value given.`,
    "It may have a format or a limit. details.previous is what it showed before.",
    { value: quoted, previous: shownBy(field) },
  );
}

const LOOK = "Take a snapshot to see what the app did.";

function shownBy({ role, name, value }: Element): string {
  return value ?? (role === "cell" ? name : "");
}

/** The part of a combo box that takes text. */
function editorOf({ node }: Element): Node | undefined {
  return node && [node, ...descendantsOf(node)].find((part) => has(part, "editable"));
}

/** Arrows and buttons are at the other end. */
function startOf({ box, role, states }: Element): Point {
  const centre = centreOf(box);
  if (role === "cell" || states.includes("multiline")) return centre;
  return {
    ...centre,
    x: box.x + Math.min(box.width >> 1, role === "textbox" && box.width > 150 ? box.width >> 1 : INSET * 2),
  };
}
