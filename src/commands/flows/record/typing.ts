// Decides which typed text a recording may keep: only what is known to be no password.
import { gap, type Line, literal } from "../../../flows/record/entries.ts";
import { type Element, type Match, windowOf } from "../../../perception/element.ts";
import { looksDifferent } from "../../../screen/difference.ts";
import { type Look, matchesOf } from "../../pixel-sight.ts";
import type { Recorder } from "./recorder.ts";

/** Each may have to be looked for on the screen. */
const MAX_PARTS = 200;
const BREAKS = /([\t\r\n]+)/;

/** Some toolkits tell of a hidden text only by giving dots as the value. */
export function isPassword({ states, value }: Element): boolean {
  return states.includes("password") || /^[•●∗*]+$/.test(value ?? "");
}

/** An app may go on calling a control focused after another window has taken the keyboard. */
export function focusIn(look: Look | undefined): Element | undefined {
  if (!look) return undefined;
  const { windows, layout } = look.scene;
  const title = windows.find(({ id }) => id === layout.focus?.window)?.title;
  const focused = look.reading.elements.filter(
    (each) => each.parent && each.states.includes("focused") && windowOf(each).name === title,
  );
  return focused.find(isPassword) ?? focused.at(-1);
}

/** Whether keys go to a control that the tree vouches for. A terminal asks for passwords without saying so. */
export function isOpenly(look: Look | undefined): boolean {
  const focus = focusIn(look);
  return focus !== undefined && !isPassword(focus) && !focus.node?.isTerminal && focus.role !== "canvas";
}

export interface Piece {
  text: string;
  /** If it may not be kept: why, and the name of its field. */
  secret?: { note: string; field?: string };
}

/** Judges text that has just been typed, in pieces, since a tab or a line end may move on to another field. */
export async function judge(recorder: Recorder, before: Look | undefined, text: string): Promise<Piece[]> {
  const after = await recorder.lookAfterTyping();
  const [from, to] = [focusIn(before), focusIn(after)];
  const hasPasswords = [before, after].some((look) => look?.reading.elements.some(isPassword));
  const parts = text.split(BREAKS);
  if (parts.length > MAX_PARTS && (hasPasswords || !isOpenly(before)))
    return [{ text, secret: { note: "" } }];
  const pieces: Piece[] = [];
  for (const [at, part] of parts.entries()) {
    if (!part) continue;
    const isBreak = at % 2 === 1;
    const field = [at === 0 && from, at === parts.length - 1 && to].find((each) => each && isPassword(each));
    const isVouchedFor = isOpenly(before) && (at === 0 || !hasPasswords);
    let secret: Piece["secret"];
    if (isBreak) secret = undefined;
    else if (field) secret = { note: "It went into a password field.", field: field.name };
    else if (!isVouchedFor && !(before && after && (await isEchoed(recorder, [before, after], part, parts))))
      secret = { note: "It did not show on the screen, so it may be a password." };
    const last = pieces.at(-1);
    if (last && !last.secret && !secret) last.text += part;
    else pieces.push({ text: part, secret });
  }
  return pieces;
}

/** It must show as often as it was typed, and in new places, since a password may be the user's name too. */
async function isEchoed(
  recorder: Recorder,
  [before, after]: [Look, Look],
  text: string,
  parts: string[],
): Promise<boolean> {
  const wanted = text.trim();
  const times = parts.filter((part) => part.toLowerCase().includes(wanted.toLowerCase())).length;
  const showing = ({ reading }: Look): number =>
    reading.elements.filter((each) => !isPassword(each) && each.value?.includes(wanted)).length;
  if (!wanted || showing(after) - showing(before) >= times) return true;
  const found = await recorder.sighted((sight) => matchesOf(sight, after, { text: wanted, source: "ocr" }));
  const isNew = ({ element }: Match): boolean =>
    looksDifferent(before.scene.frame, after.scene.frame, element.box);
  return (found?.matches ?? []).filter(isNew).length >= times;
}

export function secretLine(name: string, note?: string): Line {
  return {
    step: { do: "type", text: `{{ ${name} }}` },
    param: { name, type: "secret" },
    note: note && `The text is not kept, and is the secret \`${name}\`. ${note}`,
    isInput: true,
  };
}

/** `command` is the step that enters text that may be kept. */
export function typedLines(recorder: Recorder, pieces: Piece[], command: Line["step"]): Line[] {
  if (pieces.some(({ text, secret }) => secret && BREAKS.test(text)))
    return [gap("a text had too many lines to check that none is a password.")];
  return pieces.map(({ text, secret }) =>
    secret
      ? secretLine(recorder.tape.newName(secret.field || "secret"), secret.note)
      : { step: literal({ ...command, text }), isInput: true },
  );
}
