import type { Point } from "../geometry.ts";
import type { XConnection } from "./connection.ts";
import { type Keymap, readKeymap } from "./keymap.ts";
import type { Extensions } from "./wire.ts";

/** What rdp-cli has changed in a server and not yet undone. It outlives a connection, so the next one can. */
export class Residue {
  readonly keys = new Set<number>();
  readonly buttons = new Set<number>();
  /** Spare keycodes that carry a keysym of ours. */
  readonly borrowed = new Set<number>();
}

export interface Locks {
  lockedMods: number;
  lockedGroup: number;
}

export interface Keyboard {
  keymap: Keymap;
  locks: Locks;
}

const FAKE = { keyPress: 2, keyRelease: 3, buttonPress: 4, buttonRelease: 5, motion: 6 };
const CORE_KEYBOARD = 0x100;
/** Shift Lock and Caps Lock. NumLock changes no key that we use. */
const CASE_LOCKS = 0b11;

/** The server's XTEST pointer and keyboard, by keycode. It keeps the record of what is down. */
export class Devices {
  readonly residue: Residue;
  readonly #x: XConnection;
  readonly #xtest: Extensions["xtest"];
  readonly #xkb: Extensions["xkb"];

  static async open(x: XConnection, residue: Residue): Promise<Devices> {
    const [xtest, xkb] = await Promise.all([x.extension("xtest"), x.extension("xkb")]);
    const devices = new Devices(x, xtest, xkb, residue);
    devices.undo();
    return devices;
  }

  private constructor(x: XConnection, xtest: Extensions["xtest"], xkb: Extensions["xkb"], residue: Residue) {
    this.#x = x;
    this.#xtest = xtest;
    this.#xkb = xkb;
    this.residue = residue;
  }

  async readKeyboard(): Promise<Keyboard> {
    const x = this.#x;
    const { min_keycode: first, max_keycode: last } = x.display;
    // Each keyboard has a keymap of its own, and the server shows that of the last one used. Releasing a
    // key that is not down makes that ours, and reaches no app.
    this.#fake(FAKE.keyRelease, first);
    const borrowed = new Set(this.residue.borrowed);
    const [rows, modifiers, locks] = await Promise.all([
      x.query("GetKeyboardMapping", first, last - first + 1),
      x.query("GetModifierMapping"),
      x.reply<Locks>((done) => this.#xkb.GetState(CORE_KEYBOARD, done)),
    ]);
    return { keymap: readKeymap(first, rows, modifiers, borrowed), locks };
  }

  /** Turns off Caps Lock and selects the first layout, if need be. Returns the way back. */
  suspendLocks({ lockedMods, lockedGroup }: Locks): () => void {
    if (!(lockedMods & CASE_LOCKS) && lockedGroup === 0) return () => {};
    const lock = (mods: number, group: number): void => {
      if (!this.#x.closed.aborted)
        this.#xkb.LatchLockState(CORE_KEYBOARD, CASE_LOCKS, mods, true, group, 0, 0, false, 0);
    };
    lock(0, 0);
    return () => lock(lockedMods & CASE_LOCKS, lockedGroup);
  }

  borrow(keycode: number, keysyms: [number, number]): void {
    this.residue.borrowed.add(keycode);
    this.#x.send("ChangeKeyboardMapping", keycode, 2, keysyms);
  }

  giveBack(keycodes: Iterable<number>): void {
    if (this.#x.closed.aborted) return;
    for (const keycode of keycodes) {
      if (this.residue.borrowed.delete(keycode)) this.#x.send("ChangeKeyboardMapping", keycode, 2, [0, 0]);
    }
  }

  move({ x, y }: Point): void {
    this.#fake(FAKE.motion, 0, x, y);
  }

  key(keycode: number, down: boolean): void {
    if (this.#fake(down ? FAKE.keyPress : FAKE.keyRelease, keycode))
      this.residue.keys[down ? "add" : "delete"](keycode);
  }

  button(button: number, down: boolean): void {
    if (this.#fake(down ? FAKE.buttonPress : FAKE.buttonRelease, button)) {
      this.residue.buttons[down ? "add" : "delete"](button);
    }
  }

  /** Lets go of every button and key, but for those in `keep`. */
  release(keep?: Pick<Residue, "keys" | "buttons">): void {
    for (const button of this.residue.buttons) if (!keep?.buttons.has(button)) this.button(button, false);
    for (const keycode of [...this.residue.keys].reverse())
      if (!keep?.keys.has(keycode)) this.key(keycode, false);
  }

  undo(): void {
    this.release();
    this.giveBack(this.residue.borrowed);
  }

  #fake(type: number, detail: number, x = 0, y = 0): boolean {
    if (this.#x.closed.aborted) return false;
    this.#xtest.FakeInput(type, detail, 0, this.#x.root, x, y);
    return true;
  }
}
