import { bounded } from "../async/abort.ts";
import type { Dispatch } from "../desktop/desktop.ts";
import { keysymsOfText } from "../desktop/keysyms.ts";
import { RdpError } from "../protocol/errors.ts";
import type { Screen } from "./scene.ts";
import { restBriefly } from "./settle.ts";

export interface Entered {
  /** Whether the app acknowledged every character. */
  confirmed: boolean;
  /** How many went by the clipboard. */
  pasted: number;
}

const ECHO_MS = 3000;

/** Types text. On a desktop that lacks keys for some of it, each line or field that has such a character is pasted. */
export async function enterText(
  screen: Screen,
  text: string,
  dispatch: Dispatch,
  onSent: (count: number) => void,
): Promise<Entered> {
  const { desktop } = screen;
  const hasKeys = (part: string): boolean =>
    keysymsOfText(part).every((key) => desktop.hasKey?.(key) ?? true);
  if (hasKeys(text))
    return { confirmed: await desktop.type(keysymsOfText(text), dispatch, onSent), pasted: 0 };

  // Tab and Enter stay keys, since they may move on to the next field.
  const parts = text
    .replaceAll(/\r\n?/g, "\n")
    .split(/([\t\n]+)/)
    .filter(Boolean);
  for (const part of parts) if (!hasKeys(part)) await desktop.checkPaste?.(part, dispatch.signal);
  let [sent, pasted] = [0, 0];
  for (const part of parts) {
    const { length } = [...part];
    if (hasKeys(part)) {
      await desktop.type(keysymsOfText(part), dispatch, (count) => onSent(sent + count));
    } else {
      await pasteInOrder(screen, part, dispatch, sent > 0);
      pasted += length;
    }
    sent += length;
    onSent(sent);
  }
  return { confirmed: false, pasted };
}

/** An app fetches a paste in its own time, and keys that follow could overtake it. So it must be seen to arrive. */
async function pasteInOrder(
  screen: Screen,
  text: string,
  dispatch: Dispatch,
  followsKeys: boolean,
): Promise<void> {
  if (followsKeys) await restBriefly(screen, dispatch.signal);
  const before = await screen.mirror.current(dispatch.signal);
  if ((await screen.desktop.paste(text, dispatch)) === true) return;
  const isSeen = await bounded(ECHO_MS, dispatch.signal, (signal) =>
    screen.mirror.differs(before, undefined, signal).then(() => true),
  );
  if (isSeen) return restBriefly(screen, dispatch.signal);
  throw new RdpError(
    "not_delivered",
    "Text that has no keys here was pasted, but nothing changed on the screen. What follows it was not sent.",
    "Take a screenshot. The focus may be in no text field, or in one that takes no paste.",
  );
}
