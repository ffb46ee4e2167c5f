// Compares key chords by the keys that they press, however they are spelt.
import { keysymOfCharacter, parseChord } from "../desktop/keysyms.ts";

/** Keys that do the same to an app as the first of their line. */
const SAME = [
  "Control_L Control_R",
  "Shift_L Shift_R",
  "Alt_L Alt_R Meta_L Meta_R",
  "Super_L Super_R Hyper_L Hyper_R",
  "Return KP_Enter ISO_Enter Linefeed",
  "space KP_Space",
  ...[
    "Delete",
    "Insert",
    "Tab",
    "Home",
    "End",
    "Prior",
    "Next",
    "Left",
    "Right",
    "Up",
    "Down",
    "F1",
    "F2",
    "F3",
    "F4",
  ]
    .concat([..."0123456789"])
    .map((name) => `${name} KP_${name}`),
];
/** Pairs of a sign and the key that makes it with Shift, on the US layout. */
const SHIFTED = "!1@2#3$4%5^6&7*8(9)0_-+={[}]|\\:;\"'<,>.?/~`";

let plainForms: Map<number, number[]> | undefined;

function indexForms(): Map<number, number[]> {
  const forms = new Map<number, number[]>();
  for (const line of SAME) {
    const [first = 0, ...others] = line.split(" ").flatMap(parseChord);
    for (const other of others) forms.set(other, [first]);
  }
  for (const [sign, key] of SHIFTED.match(/../g) ?? [])
    forms.set(keysymOfCharacter(sign ?? ""), parseChord(`shift+${key}`));
  for (const capital of "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    forms.set(keysymOfCharacter(capital), parseChord(`shift+${capital}`));
  forms.set(parseChord("ISO_Left_Tab")[0] ?? 0, parseChord("shift+Tab"));
  return forms;
}

function keysOf(chord: number[]): number[] {
  plainForms ??= indexForms();
  return chord.flatMap((keysym) => plainForms?.get(keysym) ?? keysym);
}

/** The first of `rules` that some chord presses, with or without further keys and in any order. */
export function firstPressed(rules: string[], chords: Iterable<number[]>): string | undefined {
  if (rules.length === 0) return undefined;
  const pressed = Array.from(chords, (chord) => new Set(keysOf(chord)));
  return rules.find((rule) => {
    const keys = keysOf(parseChord(rule));
    return pressed.some((down) => keys.every((key) => down.has(key)));
  });
}
