import type { Holdable } from "../../src/viewer/wire/messages.ts";

export interface Modifiers {
  ctrlKey: boolean;
  altKey: boolean;
  metaKey: boolean;
  shiftKey: boolean;
}

export interface KeyPress extends Modifiers {
  key: string;
  code: string;
  altGraph: boolean;
}

export interface Keystroke {
  keys: Holdable[];
  chord?: string;
}

const MODIFIER_KEYS = /^(Control|Alt|Meta|Shift)$/;
const NAMED_KEYS =
  /^(Enter|Tab|Backspace|Escape|Delete|Insert|Home|End|Page(Up|Down)|Arrow(Up|Down|Left|Right)|F\d\d?|ContextMenu|PrintScreen|Pause)$/;

/** On a Mac, Command does what Ctrl does on the desktop. */
export function modifiersOf({ ctrlKey, altKey, metaKey, shiftKey }: Modifiers, isMac: boolean): Holdable[] {
  const down = {
    ctrl: ctrlKey || (isMac && metaKey),
    alt: altKey,
    super: metaKey && !isMac,
    shift: shiftKey,
  };
  return (["ctrl", "alt", "super", "shift"] as const).filter((name) => down[name]);
}

/**
 * What a key press means on a desktop whose layout may differ from the person's: the character that it
 * made goes there, and not the key's place. Undefined leaves the key to the browser, as with a dead key.
 */
export function keystrokeOf(press: KeyPress, isMac: boolean): Keystroke | undefined {
  const { key, code } = press;
  const keys = modifiersOf(press, isMac);
  if (MODIFIER_KEYS.test(key)) return { keys };
  if (NAMED_KEYS.test(key)) return { keys, chord: key };
  if (key === " ") return { keys: [...keys, "space"] };
  if ([...key].length !== 1) return undefined;

  // Windows reports AltGr as Ctrl and Alt, and on a Mac Option plays that part.
  const makesText = press.altGraph || keys.every((held) => held === "shift" || (isMac && held === "alt"));
  // Shift has done its work in choosing the character, and on the desktop's layout it could make another.
  if (makesText) return { keys: press.shiftKey && /^[A-Z]$/.test(key) ? ["shift"] : [], chord: key };

  // Shortcuts go by Latin letters even in a Cyrillic or Greek layout, and take no notice of Caps Lock.
  const letter = /^[a-z]$/i.test(key) ? key : key > "~" ? /^Key([A-Z])$/.exec(code)?.[1] : undefined;
  return letter
    ? { keys, chord: letter.toLowerCase() }
    : { keys: keys.filter((held) => held !== "shift"), chord: key };
}

export function isPaste({ keys, chord }: Keystroke): boolean {
  return chord === "v" ? /^ctrl(,shift)?$/.test(keys.join()) : chord === "Insert" && keys.join() === "shift";
}
