import { isCharacter } from "../keysyms.ts";

export interface Stroke {
  keycode: number;
  shift: boolean;
}

/** What the first layout of a keyboard can type with Shift alone, and which keycodes it leaves unused. */
export interface Keymap {
  strokes: Map<number, Stroke>;
  spare: number[];
  shiftKeycode: number | undefined;
}

export interface KeyPlan {
  /** How many of the keysyms, from the start, the plan covers. */
  count: number;
  strokes: Map<number, Stroke>;
  /** The keysyms to put on spare keycodes first: plain, then shifted. */
  bindings: Map<number, [number, number]>;
}

/** `rows` holds each keycode's keysyms, and `modifiers` the keycodes of Shift, Lock, Control and the rest. */
export function readKeymap(
  firstKeycode: number,
  rows: number[][],
  modifiers: number[][],
  unusable: Set<number>,
): Keymap {
  const keys = rows
    .map((row, index) => ({ row, keycode: firstKeycode + index }))
    // Keycode 8 is the kernel's "no key", and some toolkits drop it.
    .filter(({ keycode }) => keycode > 8 && !unusable.has(keycode));
  const shiftKeycode = modifiers[0]?.find(Boolean);
  const strokes = new Map<number, Stroke>();
  for (const level of shiftKeycode ? [0, 1] : [0]) {
    for (const { row, keycode } of keys) {
      const keysym = row[level];
      // The second keysym of a function key takes NumLock, Alt or Ctrl rather than Shift.
      if (!keysym || strokes.has(keysym) || (level === 1 && !isCharacter(keysym))) continue;
      strokes.set(keysym, { keycode, shift: level === 1 });
    }
  }
  const modifierKeycodes = new Set(modifiers.flat());
  const spare = keys
    .filter(({ row, keycode }) => !row.some(Boolean) && !modifierKeycodes.has(keycode))
    .map(({ keycode }) => keycode);
  return { strokes, spare, shiftKeycode };
}

/**
 * Finds a key for as many of `keysyms` as the spare keycodes allow. Text may use both levels of a spare
 * key; in a chord, the extra Shift would change the meaning.
 */
export function planKeys(keymap: Keymap, keysyms: number[], use: "text" | "chords"): KeyPlan {
  const plan: KeyPlan = { count: 0, strokes: new Map(), bindings: new Map() };
  const levels = use === "text" && keymap.shiftKeycode ? [false, true] : [false];
  const free = levels.flatMap((shift) => keymap.spare.map((keycode) => ({ keycode, shift })));
  for (const keysym of keysyms) {
    let stroke = plan.strokes.get(keysym) ?? keymap.strokes.get(keysym);
    if (!stroke) {
      stroke = free.shift();
      if (!stroke) break;
      // With the second level left empty, the server would make a capital the shifted form of its small letter.
      plan.bindings.set(stroke.keycode, [plan.bindings.get(stroke.keycode)?.[0] ?? keysym, keysym]);
    }
    plan.strokes.set(keysym, stroke);
    plan.count++;
  }
  return plan;
}
