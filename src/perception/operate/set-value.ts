import { centreOf, type Point } from "../../desktop/geometry.ts";
import { RdpError } from "../../protocol/errors.ts";
import { textOf, VALUE_LENGTH } from "../accessibility/details.ts";
import { property, setNumber } from "../accessibility/inquiry.ts";
import { descendantsOf, has, lineOf, type Node } from "../accessibility/node.ts";
import { describe, type Element, type Reading } from "../element.ts";
import { fillingOf, isImpossibleDay, type Part } from "./date-parts.ts";
import { click, type Hand, LOOK, press, twinIn, undelivered, unfit } from "./hand.ts";
import { isBehindPopup, reach } from "./reach.ts";
import { hasTaken, isDate, numberOf, partsOfDate } from "./values.ts";

export const SETTABLE = ["textbox", "spinbutton", "combobox", "slider", "cell"];
/** Longer text is pasted, as is any with a tab or a line end, which an editor would act on if typed. */
const MAX_TYPED = 2000;
const QUOTED_LENGTH = 200;
const FOCUS_MS = 500;
const COMPLETION_MS = 150;
const VERIFY_MS = 1000;
const INSET = 16;
const ADVICE: Record<string, string> = {
  cell: " A spreadsheet keeps digits as text after an apostrophe.",
  date: " Give a date or a time as in 2027-12-24, 16:30 or 2027-12-24T16:30.",
};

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
  if (role === "cell" && node.toolkit === "qt" && !has(node, "editable"))
    throw new RdpError(
      "unsupported",
      `Qt does not tell whether the ${describe(found)} can be edited.`,
      "If it can, click it, `type` the value and press Enter.",
    );
  // Keys in a table that cannot be edited would search it, and open or delete a row.
  const isReadOnly = states.includes("readonly") || (role === "cell" && !has(node, "editable"));
  if (isReadOnly && !states.includes("disabled"))
    throw undelivered("readonly", `The ${describe(found)} is read-only.`, "Choose another field.");
  if (!states.includes("multiline") && /[\t\n]/.test(value)) {
    throw new RdpError(
      "usage",
      `The ${describe(found)} takes one line, and the value has a tab or a line end.`,
      "Leave that out. To send the form afterwards, use `key --keys Enter`.",
    );
  }
  await checkRange(hand, found, node, value);
  if (node.role === "date") checkDate(found, value);

  const field = await put(hand, found, value);
  // The app may have moved on, as after the last digit of a code.
  if (!field) return { verified: false };
  const shown = await wholeValue(hand, field, value);
  const quoted = shown && [...shown].slice(0, QUOTED_LENGTH).join("");
  if (isFormula(field, value)) return { value: quoted, verified: false };
  if (holds({ ...field, value: shown }, value)) return { value: quoted, verified: true };

  const what =
    shown === undefined ? "did not take every character" : `made ${JSON.stringify(quoted)} of that value`;
  const hint = `It may have a format or a limit.${ADVICE[node.role] ?? ""}`;
  throw undelivered("rejected", `The ${describe(found)} ${what}.`, hint, {
    value: quoted,
    previous: found.value,
    restored: await restore(hand, found, field),
  });
}

/** Resolves to the field as it is afterwards. */
async function put(hand: Hand, found: Element, value: string): Promise<Element | undefined> {
  const { point, element } = await reach(hand, found, { pointOn: startOf });
  // In GTK 4, where the focus is may have to be told from where it is not.
  if (element.node?.toolkit !== "gtk4") hand.attendTo(element);
  // A day that the old month or year does not have is refused until those have been changed.
  const passes = isInParts(found) ? 2 : 1;
  for (let pass = 1; ; pass++) {
    if (element.role === "slider" && element.node)
      await hand.request(setNumber(element.node.address, numberOf(value) ?? 0), point);
    else await enter(hand, twinIn(hand.latest, element) ?? element, point, value);
    const isOver = (reading: Reading): boolean => {
      const twin = twinIn(reading, found);
      return (
        !twin ||
        isFormula(twin, value) ||
        holds(twin, isCutShort(twin) ? value.slice(0, twin.value?.length) : value)
      );
    };
    const hasTakenAny = (reading: Reading): boolean =>
      isOver(reading) || twinIn(reading, found)?.value !== found.value;
    if (element.node?.isWeb) await hand.until(hasTakenAny);
    if ((await hand.until(isOver, pass < passes ? 0 : VERIFY_MS)) || pass === passes)
      return twinIn(hand.latest, found);
  }
}

/** Puts back what a field held, if all of that is known and the app has not opened a dialog about it. */
async function restore(hand: Hand, before: Element, now: Element): Promise<boolean> {
  const { value } = before;
  // What a cell shows may be the result of a formula.
  if (value === undefined || isCutShort(before) || before.role === "cell") return false;
  if (now.value === value) return true;
  return (await put(hand, now, value).catch(ifUndelivered))?.value === value;
}

/** Only a browser's field for a date or a time has any. */
function partsOf(field: Node | undefined): (Node & Part)[] {
  return (field?.role === "date" ? descendantsOf(field) : [])
    .filter(({ role }) => role === "spinbutton")
    .map((part) => ({ ...part, most: part.most ?? 0, isFixed: !has(part, "focusable") }));
}

function checkDate(field: Element, value: string): void {
  const parts = partsOf(field.node);
  if (/^\d{4}-/.test(value) && !fillingOf(value, parts))
    throw new RdpError(
      "usage",
      `That value cannot be matched to the ${parts.length} parts of the ${describe(field)}.`,
      "Give every part, in the order that the field shows, with / between those of a date.",
    );
  if (isImpossibleDay(value, parts))
    throw undelivered("range", "That month has no such day.", "Give a date that exists.");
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
  await click(hand, point);
  if (!(await hand.until((reading) => hasFocus(reading, field))))
    throw undelivered("unfocused", `The ${describe(field)} was clicked, but did not take the focus.`, LOOK);

  const selection = keysToSelect(field);
  if (selection) await press(hand, selection);
  const keys = keysOf(field, value);
  if (keys === "") await press(hand, keysToClear(field));
  else await (/[\t\n]/.test(value) || value.length > MAX_TYPED ? hand.paste(value) : hand.type(keys));
  // Delete takes away what a spreadsheet has guessed from the cells above.
  if (field.role === "cell") return value ? press(hand, "Delete Enter") : undefined;
  if (field.states.includes("multiline")) return;

  const typed = await hand.read();
  if (!hasFocus(typed, field)) return;
  const shown = twinIn(typed, field)?.value ?? "";
  // A field that completes words has put its guess behind the caret.
  const mayComplete = field.role !== "spinbutton" && field.node?.role !== "date";
  if (mayComplete && value && shown !== value && shown.startsWith(value)) await press(hand, "Delete");
  if (!isOfBrowser(field)) await commit(hand, field);
}

/**
 * Leaving a field commits it, whereas Enter would also press its dialog's default button. The way out is
 * backwards, since Tab completes a file's name, and the way back is a click, since the neighbour may take a tab as text.
 */
async function commit(hand: Hand, field: Element): Promise<void> {
  await press(hand, isInParts(field) || field.node?.role === "date" ? "Tab" : "shift+Tab");
  await hand.until((reading) => !hasFocus(reading, field), FOCUS_MS);
  await clickAgain(hand, field);
  // GTK offers completions a little late, and their list would swallow the next click.
  const isOffering = (reading: Reading): boolean => isBehindPopup(reading, twinIn(reading, field) ?? field);
  if (await hand.until(isOffering, field.node?.toolkit === "other" ? COMPLETION_MS : 0))
    await clickAgain(hand, field);
}

function hasFocus(reading: Reading, field: Element): boolean {
  const { node, role, states = [] } = twinIn(reading, field) ?? {};
  // Calc does not always say which cell has the focus.
  if (states.includes("focused") || (role === "cell" && states.includes("selected"))) return true;
  // An entry row of GTK 4 gives the focus to a part that is not in the tree.
  const window = node?.toolkit === "gtk4" && node.children.length > 0 && lineOf(node).at(-1);
  return Boolean(window && !descendantsOf(window).some((other) => has(other, "focused")));
}

/** In an address bar, Tab goes through the suggestions, and Enter would then search the web for the value. */
function isOfBrowser({ node }: Element): boolean {
  return (node?.toolkit === "chromium" || node?.toolkit === "gecko") && !node.isWeb;
}

async function clickAgain(hand: Hand, field: Element): Promise<void> {
  const twin = twinIn(hand.latest, field);
  // The app may have opened a dialog about the value.
  const reached =
    twin && (await reach(hand, twin, { pointOn: startOf, presses: false }).catch(ifUndelivered));
  if (reached) await click(hand, reached.point);
}

function ifUndelivered(error: unknown): undefined {
  if (RdpError.from(error).code === "not_delivered") return undefined;
  throw error;
}

/** Qt's editors of dates and times. */
function isInParts({ role, node, value = "" }: Element): boolean {
  return role === "spinbutton" && node?.toolkit === "qt" && isDate(value);
}

function keysOf(field: Element, value: string): string {
  // Each part moves on to the next once it is full, so a separator would skip one.
  if (isInParts(field))
    return partsOfDate(value)
      .map((part) => part.replace(/^\d$/, "0$&"))
      .join("");
  if (field.node?.role !== "date") return value;
  // In a browser a space opens the calendar, and a year does not move on by itself.
  return (
    fillingOf(value, partsOf(field.node))?.keys ?? value.replace(/\s+(?=\p{L})/u, "").replace(/,?\s+/, "\t")
  );
}

/** What has the next keys replace the old value. */
function keysToSelect(field: Element): string | undefined {
  if (field.role === "cell" || field.node?.role === "date") return undefined;
  const [first = ""] = partsOfDate(field.value ?? "");
  return isInParts(field) ? `Home${" shift+Right".repeat(first.length)}` : "ctrl+a";
}

function keysToClear({ role, node }: Element): string {
  if (node?.role === "date")
    return partsOf(node)
      .map(() => "BackSpace")
      .join(" Right ");
  return role === "cell" ? "Delete" : "BackSpace";
}

function holds({ role, name, value, states, node }: Element, wanted: string): boolean {
  if (states.includes("password"))
    return node?.length === [...wanted].length || node?.length === wanted.length;
  const parts = partsOf(node);
  const numbers = fillingOf(wanted, parts)?.numbers;
  if (numbers) return parts.every((part, at) => part.number === numbers[at]);
  return hasTaken(wanted, value ?? (role === "cell" ? name : ""), node?.role === "date" ? "date" : role);
}

/** Its cell shows only the result. */
function isFormula({ role }: Element, value: string): boolean {
  return role === "cell" && value.startsWith("=");
}

function isCutShort({ node, value }: Element): boolean {
  return value !== undefined && (node?.length ?? 0) > VALUE_LENGTH;
}

async function wholeValue(hand: Hand, field: Element, wanted: string): Promise<string | undefined> {
  if (!field.node || !isCutShort(field))
    return field.role === "cell" ? (field.value ?? field.name) : field.value;
  return (await textOf(await hand.inquire(), field.node, wanted.length + 1)).value;
}

/** The part of a combo box that takes text. */
function editorOf({ node }: Element): Node | undefined {
  return node && [node, ...descendantsOf(node)].find((part) => has(part, "editable"));
}

/** Arrows and buttons are at the other end, and a wide box may have an icon at this one. */
function startOf({ box, role, node }: Element): Point {
  const centre = centreOf(box);
  const isPlain = role === "cell" || (role === "textbox" && node?.role !== "date");
  return isPlain ? centre : { ...centre, x: Math.min(centre.x, box.x + INSET) };
}
