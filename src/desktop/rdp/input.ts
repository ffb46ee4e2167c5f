import { pause } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Action, Desktop, Dispatch } from "../desktop.ts";
import { typeInStep } from "../endpoint/pacing.ts";
import { chord } from "../gestures.ts";
import { KEY, keysymOfCharacter } from "../keysyms.ts";
import type { RdpClipboard } from "./clipboard.ts";
import type { Frame } from "./frame.ts";
import { IDLE_KEY, type Keys } from "./keys.ts";
import type { Relay } from "./relay.ts";

export interface InputTools {
  /** The private display. */
  local: Desktop;
  frame: Frame;
  relay: Relay;
  clipboard: RdpClipboard;
  keys: Keys;
}

/** How long after the paste key an app may still come for the text. */
const FETCH_MS = 2000;
const REACTION_MS = 1000;
const QUIET_MS = 100;
const COPY_MS = 300;
const WAKING_MS = 400;

/** Input to FreeRDP's window. Each call ends when FreeRDP has sent it on, for no server confirms any. */
export class RdpInput {
  readonly #tools: InputTools;
  #isCapsLocked = false;
  #performedAt = Number.NEGATIVE_INFINITY;

  constructor(tools: InputTools) {
    this.#tools = tools;
  }

  /**
   * GNOME makes its keyboard when the first key comes. If the desktop has no other, apps miss every key until
   * they have heard of it.
   */
  async wakeKeyboard(signal: AbortSignal): Promise<void> {
    await this.perform(chord([IDLE_KEY.keysym]), { signal, sending() {}, arrived() {} });
    await pause(WAKING_MS, signal);
  }

  async perform(actions: Action[], dispatch: Dispatch): Promise<void> {
    const { local, frame, keys } = this.#tools;
    await local.perform(keys.spaceActions(actions), dispatch);
    for (const action of actions)
      if (action.type === "key" && action.down && action.keysym === KEY.capsLock)
        this.#isCapsLocked = !this.#isCapsLocked;
    await frame.drained(dispatch.signal);
    this.#performedAt = performance.now();
  }

  /** A server tells of a copy some time after the keys or the click that made it. */
  async copied(signal: AbortSignal): Promise<void> {
    await pause(Math.max(0, this.#performedAt + COPY_MS - performance.now()), signal);
  }

  async type(keysyms: number[], dispatch: Dispatch, onSent: (count: number) => void): Promise<false> {
    const { local, frame, keys } = this.#tools;
    for (const keysym of keysyms) keys.require(keysym);
    // The server's Caps Lock follows the key alone, so the private display cannot lift it as it does its own.
    const unlock = this.#isCapsLocked ? chord([KEY.capsLock]) : undefined;
    if (unlock) await this.perform(unlock, dispatch);
    try {
      await typeInStep(keysyms, {
        async send(piece, before) {
          const sending = (): void => {
            dispatch.sending();
            onSent(before + piece.length);
          };
          await local.perform(keys.actionsOfText(piece), { ...dispatch, sending });
          await frame.drained(dispatch.signal);
        },
        drawings: () => frame.drawings,
        drawsPast: (count, ms) => frame.changes.until(() => frame.drawings > count, dispatch.signal, ms),
        // No server says what it is.
        mayBeWayland: true,
      });
    } finally {
      if (unlock && !dispatch.signal.aborted) await this.perform(unlock, dispatch);
    }
    return false;
  }

  async paste(text: string, dispatch: Dispatch): Promise<"unknown"> {
    const { clipboard, relay } = this.#tools;
    const { signal } = dispatch;
    await dispatch.check?.();
    const offered = await clipboard.write(text, signal);
    await this.perform(chord([KEY.control, keysymOfCharacter("v")]), dispatch);
    // A clipboard manager may have fetched the text already. Then only the screen shows that the app has had
    // its turn, before which a next paste would take the place of this one.
    const reaction = relay.hears(REACTION_MS, signal).then(() => relay.rests(QUIET_MS, REACTION_MS, signal));
    const [isFetched] = await Promise.all([
      offered.changes.until(() => offered.fetches > 0, signal, FETCH_MS),
      reaction,
    ]);
    if (isFetched) return "unknown";
    throw new RdpError(
      "not_delivered",
      "Ctrl+V was pressed, but nothing on the desktop fetched the text.",
      "Click in a text field. In a terminal, the text is on the clipboard for `key --keys ctrl+shift+v`.",
    );
  }
}
