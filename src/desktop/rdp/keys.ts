import { RdpError } from "../../protocol/errors.ts";
import type { Action } from "../desktop.ts";
import { chord } from "../gestures.ts";
import { isCharacter, KEY } from "../keysyms.ts";
import type { XConnection } from "../x11/connection.ts";
import { readKeymap, type Stroke } from "../x11/keymap.ts";

/** The keys of a US keyboard with 104 of them, as ranges of X keycodes. Every server knows their scancodes. */
const PLAIN_KEYS = [
  [9, 91],
  [95, 96],
  [104, 108],
  [110, 119],
  [127, 127],
  [133, 135],
] as const;
const ALT = { keycode: 8, keysym: 0xffe9 };
/** FreeRDP has no scancode for it, and sends nothing. */
const SPACER = { keycode: 248, keysym: 0xff_ffff };
/** F19, which reaches the server and has no meaning there. */
export const IDLE_KEY = { keycode: 197, keysym: 0xffd0 };

/** The keys of the private display. RDP carries keys and not characters, and only those that have a scancode. */
export class Keys {
  readonly #strokes: Map<number, Stroke>;

  /** Takes all others off the keyboard, since `(` and `<` would be found on one of those first. */
  static async trim(x: XConnection): Promise<Keys> {
    const { min_keycode: first, max_keycode: last } = x.display;
    for (const [index, [, end]] of PLAIN_KEYS.entries()) {
      const next = PLAIN_KEYS[index + 1]?.[0] ?? last + 1;
      x.send("ChangeKeyboardMapping", end + 1, 1, new Array(next - end - 1).fill(0));
    }
    // FreeRDP keeps Ctrl+Alt+M and others for itself. It watches only the first key named Alt, which we never press.
    for (const { keycode, keysym } of [ALT, SPACER, IDLE_KEY])
      x.send("ChangeKeyboardMapping", keycode, 1, [keysym]);
    const [rows, modifiers] = await Promise.all([x.keyboardMapping(), x.query("GetModifierMapping")]);
    return new Keys(readKeymap(first, rows, modifiers, new Set([SPACER.keycode])).strokes);
  }

  private constructor(strokes: Map<number, Stroke>) {
    this.#strokes = strokes;
  }

  has(keysym: number): boolean {
    return this.#strokes.has(keysym);
  }

  /**
   * FreeRDP takes a key's release and its next press within a millisecond for auto-repeat, and leaves the
   * release out. GNOME then drops the second of a doubled letter. So another key comes between the two.
   */
  spaceActions(actions: Action[]): Action[] {
    return this.#withShift(actions).flatMap((action, at, all) => {
      if (action.type !== "key") return [action];
      this.require(action.keysym);
      const last = all[at - 1];
      const isRepeat = action.down && last?.type === "key" && this.#isSameKey(last.keysym, action.keysym);
      return isRepeat ? [...chord([SPACER.keysym]), action] : [action];
    });
  }

  actionsOfText(text: number[]): Action[] {
    return this.spaceActions(text.flatMap((keysym) => chord([keysym])));
  }

  /** Shift comes up after its key, or xrdp would release another character than it pressed, and leave that down. */
  #withShift(actions: Action[]): Action[] {
    let isHeld = false;
    return actions.flatMap((action): Action[] => {
      if (action.type !== "key") return [action];
      if (action.keysym === KEY.shift) isHeld = action.down;
      if (isHeld || !this.#strokes.get(action.keysym)?.shift) return [action];
      const shift = { ...action, keysym: KEY.shift };
      return action.down ? [shift, action] : [action, shift];
    });
  }

  /** The text may be a secret, so the error quotes none of it. */
  require(keysym: number): void {
    if (this.has(keysym)) return;
    const [what, hint] = isCharacter(keysym)
      ? [
          "characters that the layout has, plain or with Shift",
          "`type --text` pastes the others. A secret is never pasted: use `handoff --private`.",
        ]
      : ["the keys of a plain keyboard", "Use other keys, such as 1 for KP_1."];
    throw new RdpError("unsupported", `RDP can send only ${what}, so nothing was sent.`, hint, {
      reason: "no_such_key",
    });
  }

  #isSameKey(a: number, b: number): boolean {
    return this.#strokes.get(a)?.keycode === this.#strokes.get(b)?.keycode;
  }
}
