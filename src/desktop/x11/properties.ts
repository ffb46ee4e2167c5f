import { decodeCompoundText } from "./compound-text.ts";
import type { XConnection } from "./connection.ts";
import type { AtomName, Events, Property, Value } from "./wire.ts";

export const REPLACE = 0;
export const APPEND = 2;
/** A request without the BIG-REQUESTS extension holds just under 256 KiB. */
export const CHUNK_BYTES = 255 * 1024;
/** Enough for every hint that a window carries. */
const HINT_WORDS = 256;

export function readHint(
  x: XConnection,
  window: number,
  name: AtomName,
  words = HINT_WORDS,
): Promise<Property> {
  return x.query("GetProperty", 0, window, x.atoms[name], 0, 0, words);
}

/** A hint that is a list of 32-bit values; empty if the window has none. */
export async function readWords(x: XConnection, window: number, name: AtomName): Promise<number[]> {
  return wordsOf(await readHint(x, window, name));
}

export function wordsOf({ format, data }: Pick<Property, "format" | "data">): number[] {
  return format === 32
    ? Array.from({ length: data.length >> 2 }, (_, index) => data.readUInt32LE(index * 4))
    : [];
}

export function packWords(type: number, words: number[]): Value {
  return { type, format: 32, data: Buffer.from(Uint32Array.from(words).buffer) };
}

export function textOf({ atoms }: XConnection, { type, data }: Value): string {
  if (type === atoms.COMPOUND_TEXT) return decodeCompoundText(data);
  return data.toString(type === atoms.STRING ? "latin1" : "utf8");
}

export function writeWords(
  x: XConnection,
  window: number,
  name: AtomName,
  type: AtomName,
  words: number[],
): void {
  x.send("ChangeProperty", REPLACE, window, x.atoms[name], x.atoms[type], 32, words);
}

export function writeBytes(x: XConnection, window: number, name: number, value: Value): void {
  for (let at = 0; at === 0 || at < value.data.length; at += CHUNK_BYTES) {
    const chunk = value.data.subarray(at, at + CHUNK_BYTES);
    x.send("ChangeProperty", at === 0 ? REPLACE : APPEND, window, name, value.type, value.format, chunk);
  }
}

/** A message about `window`, by default to the program that made it. */
export function sendMessage(
  x: XConnection,
  window: number,
  type: AtomName,
  data: number[],
  { to, mask } = { to: window, mask: 0 },
): void {
  x.send("SendEvent", to, 0, mask, {
    name: "ClientMessage",
    wid: window,
    format: 32,
    message_type: x.atoms[type],
    data,
  });
}

/** Tells the requestor which property holds its answer, or with NONE that there is none. */
export function answerSelectionRequest(
  x: XConnection,
  { requestor, selection, target, time }: Events["SelectionRequest"],
  property: number,
): void {
  x.send("SendEvent", requestor, 0, 0, {
    name: "SelectionNotify",
    requestor,
    selection,
    target,
    time,
    property,
  });
}
