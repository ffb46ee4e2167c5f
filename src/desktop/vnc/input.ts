import { abortable, pause } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Action, Button, Dispatch, Wheel } from "../desktop.ts";
import { typeInStep } from "../endpoint/pacing.ts";
import { chord } from "../gestures.ts";
import { isCharacter, KEY } from "../keysyms.ts";
import type { Connection } from "./connection.ts";
import type { Dialect } from "./dialect.ts";
import type { VncPixels } from "./pixels.ts";
import { pack } from "./wire.ts";

const BUTTONS: Record<Button | Wheel | "leftward" | "rightward", number> = {
  left: 1,
  middle: 2,
  right: 4,
  up: 8,
  down: 16,
  leftward: 32,
  rightward: 64,
};
const SHIFTS = [KEY.shift, KEY.shift + 1];
/** RFB names the character that a key makes, so with Shift down a key must be named by its upper one. */
const [LOWER, UPPER] = [
  "abcdefghijklmnopqrstuvwxyz`1234567890-=[]\\;',./",
  'ABCDEFGHIJKLMNOPQRSTUVWXYZ~!@#$%^&*()_+{}|:"<>?',
];

/** Servers drop other characters without a word: all that their layout lacks, or all after the first few. */
function isAsciiOrFunction(keysym: number): boolean {
  return keysym < 0x7f || !isCharacter(keysym);
}

export class VncInput {
  readonly #connection: Connection;
  readonly #pixels: VncPixels;
  readonly #dialect: () => Dialect;
  /** Each key that is down, and the keysyms that were pressed for it. */
  readonly #keys = new Map<number, number[]>();
  #buttons = 0;

  constructor(connection: Connection, pixels: VncPixels, dialect: () => Dialect) {
    this.#dialect = dialect;
    this.#connection = connection;
    this.#pixels = pixels;
  }

  hasKey(keysym: number): boolean {
    const isLayoutBound = keysym < 0x7f && !/[a-z ]/i.test(String.fromCharCode(keysym));
    return isAsciiOrFunction(keysym) && !(isLayoutBound && this.#dialect().ignoresLevels);
  }

  isHeld(button: Button): boolean {
    return (this.#buttons & BUTTONS[button]) !== 0;
  }

  async perform(actions: Action[], dispatch: Dispatch): Promise<void> {
    if (actions.some((action) => action.type === "key" && !isAsciiOrFunction(action.keysym))) throw noKey();
    const first = actions.find(({ type }) => type === "move" || type === "button" || type === "wheel");
    if (first && first.type !== "move" && !this.#pixels.cursor.at)
      throw new RdpError(
        "unsupported",
        "This server has not said where the pointer is.",
        "Give --x and --y.",
      );
    await dispatch.check?.();

    const [keysBefore, buttonsBefore] = [new Set(this.#keys.keys()), this.#buttons];
    try {
      let start = 0;
      for (const [index, action] of actions.entries()) {
        if (action.type !== "pause") continue;
        this.#write(actions.slice(start, index), dispatch).catch(() => {});
        start = index + 1;
        await pause(action.ms, dispatch.signal);
      }
      await abortable(this.#write(actions.slice(start), dispatch), dispatch.signal);
    } catch (error) {
      this.release(keysBefore, buttonsBefore);
      throw error;
    }
  }

  async type(keysyms: number[], dispatch: Dispatch, onSent: (count: number) => void): Promise<void> {
    if (!keysyms.every((keysym) => this.hasKey(keysym))) throw noKey();
    const pixels = this.#pixels;
    await typeInStep(keysyms, {
      send: async (piece, before) => {
        await dispatch.check?.();
        const arrival = this.#write(
          piece.flatMap((keysym) => chord([keysym])),
          dispatch,
        );
        onSent(before + piece.length);
        await abortable(arrival, dispatch.signal);
      },
      drawings: () => pixels.drawings,
      drawsPast: (count, ms) => this.#connection.until(() => pixels.drawings > count, dispatch.signal, ms),
      mayBeWayland: this.#dialect().mayBeWayland,
    });
  }

  /** Lets go of all but the keys and buttons that are to be kept. */
  release(keptKeys = new Set<number>(), keptButtons = 0): void {
    if (this.#connection.closed.aborted) return;
    const keys = [...this.#keys.keys()].filter((keysym) => !keptKeys.has(keysym)).reverse();
    const buttons = this.#buttons & ~keptButtons ? [this.#pointer(this.#buttons & keptButtons)] : [];
    this.#connection.send(...buttons, ...keys.flatMap((keysym) => this.#key(keysym, false)));
  }

  /** Throws at once if it may not go. Resolves when the server has read it. */
  #write(actions: Action[], dispatch: Dispatch): Promise<void> {
    this.#connection.closed.throwIfAborted();
    dispatch.sending();
    this.#connection.send(...actions.flatMap((action) => this.#encode(action)));
    return this.#pixels.sync().then(dispatch.arrived);
  }

  #encode(action: Action): Buffer[] {
    const held = this.#buttons;
    switch (action.type) {
      case "move":
        this.#pixels.cursor.moved(action.to);
        return [this.#pointer(held)];
      case "button":
        return [this.#pointer(action.down ? held | BUTTONS[action.button] : held & ~BUTTONS[action.button])];
      case "wheel": {
        const { direction } = action;
        const bit =
          BUTTONS[direction === "left" || direction === "right" ? (`${direction}ward` as const) : direction];
        return [this.#pointer(held | bit), this.#pointer(held)];
      }
      case "key":
        return this.#key(action.keysym, action.down);
      default:
        return [];
    }
  }

  #pointer(buttons: number): Buffer {
    const { x, y } = this.#pixels.cursor.at ?? { x: 0, y: 0 };
    this.#buttons = buttons;
    return pack("1122", 5, buttons, x, y);
  }

  /** Shift comes up after its key, as on a real keyboard. Otherwise wayvnc may release another key than it pressed. */
  #key(keysym: number, down: boolean): Buffer[] {
    const events = (named: number[]): Buffer[] => named.map((each) => pack("1124", 4, Number(down), 0, each));
    if (!down) {
      const named = this.#keys.get(keysym) ?? [keysym];
      this.#keys.delete(keysym);
      return events(named.toReversed());
    }
    const character = keysym < 0x7f ? String.fromCharCode(keysym) : "\0";
    const named = SHIFTS.some((shift) => this.#keys.has(shift))
      ? [UPPER[LOWER.indexOf(character)]?.charCodeAt(0) ?? keysym]
      : [...(UPPER.includes(character) ? [KEY.shift] : []), keysym];
    this.#keys.set(keysym, named);
    return events(named);
  }
}

function noKey(): RdpError {
  return new RdpError(
    "unsupported",
    "This VNC server may drop or mistake some of these characters as keys, so nothing was sent.",
    "`type --text` pastes them. A secret is never pasted: use `handoff --private`.",
  );
}
