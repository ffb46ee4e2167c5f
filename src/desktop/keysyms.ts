import x11 from "x11";
import { RdpError } from "../protocol/errors.ts";

// Keysyms are the names of keys in X11 and in VNC alike.
export const KEY = {
  tab: 0xff09,
  enter: 0xff0d,
  insert: 0xff63,
  shift: 0xffe1,
  control: 0xffe3,
  capsLock: 0xffe5,
} as const;

const UNICODE_KEYSYMS = 0x0100_0000;

/** Usual names of keys that X11 calls something else, in lower case and without `_` or `-`. */
const ALIASES: Record<string, string> = {
  ctrl: "Control_L",
  control: "Control_L",
  shift: "Shift_L",
  alt: "Alt_L",
  option: "Alt_L",
  altgr: "ISO_Level3_Shift",
  super: "Super_L",
  meta: "Super_L",
  win: "Super_L",
  windows: "Super_L",
  cmd: "Super_L",
  command: "Super_L",
  enter: "Return",
  esc: "Escape",
  del: "Delete",
  ins: "Insert",
  pgup: "Prior",
  pgdn: "Next",
  pgdown: "Next",
  arrowup: "Up",
  arrowdown: "Down",
  arrowleft: "Left",
  arrowright: "Right",
  spacebar: "space",
  printscreen: "Print",
  prtsc: "Print",
  contextmenu: "Menu",
  dash: "minus",
  equals: "equal",
  dot: "period",
};

let byLooseName: Map<string, number> | undefined;

export function keysymOfCharacter(character: string): number {
  const code = character.codePointAt(0) ?? 0;
  if (character === "\n") return KEY.enter;
  if (character === "\t") return KEY.tab;
  return code < 0x100 ? code : UNICODE_KEYSYMS + code;
}

/** Whether it stands for a character, as opposed to a key with a function. */
export function isCharacter(keysym: number): boolean {
  return keysym < 0xfd00 || (keysym >= UNICODE_KEYSYMS && keysym < 0x1000_0000);
}

export function isModifier(keysym: number): boolean {
  // Shift to Hyper, but for Caps Lock and Shift Lock in their midst; and AltGr.
  return (
    (keysym >= KEY.shift && keysym <= 0xffee && keysym !== KEY.capsLock && keysym !== 0xffe6) ||
    keysym === 0xfe03
  );
}

/** The keys that type `text`. Every way to end a line is one Enter. */
export function keysymsOfText(text: string): number[] {
  const unprintable = /(?![\t\n\r])[\p{Cc}\p{Cs}]/u.exec(text);
  if (unprintable) {
    const code = unprintable[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    throw new RdpError(
      "usage",
      `The text has U+${code} at offset ${unprintable.index}, which no key types.`,
      "Take it out, or send Escape, BackSpace and the like with `key`.",
    );
  }
  return Array.from(text.replaceAll(/\r\n?/g, "\n"), keysymOfCharacter);
}

/** `ctrl+a Delete` is two chords. */
export function parseChords(text: string): number[][] {
  const words = text.trim().split(/\s+/);
  const chords = words.map(parseChord);
  if (words.some((word, index) => word === "+" && chords[index - 1]?.every(isModifier))) {
    throw new RdpError(
      "usage",
      `${JSON.stringify(text)} would press those keys one by one.`,
      "Write a chord without spaces, as ctrl+s.",
    );
  }
  return chords;
}

/** Keys joined by `+`, to be pressed in that order. In `ctrl++` the last one is the plus key. */
export function parseChord(chord: string): number[] {
  const names = chord === "+" ? ["+"] : chord.replace(/\+\+$/, "+plus").split("+");
  // CTRL+A means ctrl+a, not ctrl+shift+a. A capital on its own stays one.
  const keysyms = names.map((name) => keysymOfName(names.length > 1 ? lowerCase(name) : name, chord));
  return [...new Set(keysyms)];
}

function lowerCase(name: string): string {
  const lower = name.toLowerCase();
  return [...lower].length === 1 ? lower : name;
}

function keysymOfName(name: string, chord: string): number {
  if (/^[^\p{Cc}\p{Cs}]$/u.test(name)) return keysymOfCharacter(name);
  byLooseName ??= indexNames();
  const keysym = x11.keySyms[`XK_${name}`]?.code ?? byLooseName.get(loosely(name));
  if (keysym !== undefined) return keysym;
  throw new RdpError(
    "usage",
    name ? `There is no key named ${JSON.stringify(name)}.` : `A key is missing in ${JSON.stringify(chord)}.`,
    "Use one character or a name such as Enter, Tab, Escape, PageDown or F5, joined as in ctrl+shift+s. " +
      "For text, use `type`.",
  );
}

function loosely(name: string): string {
  return name.toLowerCase().replaceAll(/[_-]/g, "");
}

function indexNames(): Map<string, number> {
  const index = new Map<string, number>();
  for (const [name, keysym] of Object.entries(x11.keySyms)) {
    if (name.startsWith("XK_")) index.set(loosely(name.slice(3)), keysym.code);
  }
  for (const [alias, name] of Object.entries(ALIASES)) {
    const keysym = x11.keySyms[`XK_${name}`];
    if (keysym) index.set(alias, keysym.code);
  }
  return index;
}
