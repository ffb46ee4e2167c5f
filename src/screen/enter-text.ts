import { bounded } from "../async/abort.ts";
import type { Dispatch } from "../desktop/desktop.ts";
import { keysymsOfText } from "../desktop/keysyms.ts";
import { RdpError } from "../protocol/errors.ts";
import type { Frame } from "./frame.ts";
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
  /** The screen from before the last visible keys, until a paste has waited for them. */
  let unechoed: Frame | undefined;
  for (const part of parts) {
    const { length } = [...part];
    if (hasKeys(part)) {
      if (part.trim()) unechoed = await screen.mirror.current(dispatch.signal);
      await desktop.type(keysymsOfText(part), dispatch, (count) => onSent(sent + count));
    } else {
      // A late echo of the keys would be taken for the paste.
      if (unechoed) await changesFrom(screen, unechoed, dispatch.signal);
      unechoed = undefined;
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
  if (await changesFrom(screen, before, dispatch.signal)) return restBriefly(screen, dispatch.signal);
  throw new RdpError(
    "not_delivered",
    "Text that has no keys here was pasted, but nothing changed on the screen. What follows it was not sent.",
    "Take a screenshot. The focus may be in no text field, or in one that takes no paste.",
  );
}

function changesFrom({ mirror }: Screen, frame: Frame, signal: AbortSignal): Promise<true | undefined> {
  return bounded(ECHO_MS, signal, (inTime) =>
    mirror.differs(frame, undefined, inTime).then(() => true as const),
  );
}
