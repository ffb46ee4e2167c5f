// A window manager on a dead link swallows requests to show a window, and they leave no trace in the server.
// But toolkits write WM_HINTS just before they ask, and not for a window that they keep hidden. So a window
// that is withdrawn gets one word too many in its hints, which the next request to show it writes over.
import { ifGone, type XConnection } from "./connection.ts";
import { APPEND, readWords, writeWords } from "./properties.ts";
import { NONE } from "./wire.ts";

export const WM_STATE = { withdrawn: 0, normal: 1 };
const HINT_WORDS = 9;
const CARDINAL_BITS = 32;

export function markWithdrawn(x: XConnection, id: number): void {
  writeWords(x, id, "WM_STATE", "WM_STATE", [WM_STATE.withdrawn, NONE]);
  x.send("ChangeProperty", APPEND, id, x.atoms.WM_HINTS, x.atoms.WM_HINTS, CARDINAL_BITS, [0]);
}

/** Whether an unmapped window has asked to be shown. One that went away unnoticed is marked as withdrawn. */
export async function isWaiting(x: XConnection, id: number): Promise<boolean> {
  const reading = Promise.all([readWords(x, id, "WM_HINTS"), readWords(x, id, "WM_STATE")]);
  const [hints, [state]] = (await reading.catch(ifGone)) ?? [[], []];
  if (state === WM_STATE.normal) markWithdrawn(x, id);
  return state !== WM_STATE.normal && hints.length === HINT_WORDS;
}
