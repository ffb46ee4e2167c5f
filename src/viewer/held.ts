import type { Action, Button } from "../desktop/desktop.ts";
import { chord, scrolling } from "../desktop/gestures.ts";
import { parseChord } from "../desktop/keysyms.ts";
import type { Holdable, Input } from "./wire/messages.ts";

/** The keys and buttons that a person has down. */
export interface Held {
  keys: readonly Holdable[];
  buttons: readonly Button[];
}

export const NOTHING_HELD: Held = { keys: [], buttons: [] };

/** The actions that carry out one input, and what is down after them. Text is entered with nothing down. */
export function actionsFor(before: Held, input: Input): { actions: Action[]; held: Held } {
  const held: Held =
    "keys" in input
      ? { keys: input.keys, buttons: input.type === "pointer" ? input.buttons : before.buttons }
      : NOTHING_HELD;
  const keys = differences(before.keys, held.keys).flatMap(([key, down]) =>
    parseChord(key).map((keysym): Action => ({ type: "key", keysym, down })),
  );
  const buttons = differences(before.buttons, held.buttons).map(
    ([button, down]): Action => ({ type: "button", button, down }),
  );
  switch (input.type) {
    case "pointer":
      return { held, actions: [...keys, { type: "move", to: input.at }, ...buttons] };
    case "wheel":
      return { held, actions: [...keys, ...scrolling(input.at, input.dx, input.dy)] };
    case "keys":
      return { held, actions: [...keys, ...(input.chord ? chord(parseChord(input.chord)) : [])] };
    default:
      return { held, actions: [...buttons, ...keys] };
  }
}

/** What comes up, then what goes down. */
function differences<T>(before: readonly T[], after: readonly T[]): [T, down: boolean][] {
  const only = (some: readonly T[], others: readonly T[], down: boolean): [T, boolean][] =>
    [...new Set(some)].filter((one) => !others.includes(one)).map((one) => [one, down]);
  return [...only(before, after, false), ...only(after, before, true)];
}
