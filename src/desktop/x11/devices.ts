import type { Point } from "../geometry.ts";
import { isModifier } from "../keysyms.ts";
import { Borrowed } from "./borrowed.ts";
import type { XConnection } from "./connection.ts";
import { type Keymap, readKeymap } from "./keymap.ts";
import type { Extensions } from "./wire.ts";

/** What we hold down. */
export interface Down {
  keys: Set<number>;
  buttons: Set<number>;
}

/** What would change the meaning of the keys that we press. */
export interface KeyboardState {
  lockedMods: number;
  latchedMods: number;
  lockedGroup: number;
  /** The keycodes of modifiers that someone else holds down. */
  held: number[];
}

export interface Keyboard {
  keymap: Keymap;
  /** The keysyms of each keycode, as they are now. */
  rows: Map<number, number[]>;
  state: KeyboardState;
  /** Whether the server repeats a key that stays down. */
  repeats: boolean;
}

const FAKE = { keyPress: 2, keyRelease: 3, buttonPress: 4, buttonRelease: 5, motion: 6 };
const HOLDABLE_BUTTONS = [1, 2, 3];
const CORE_KEYBOARD = 0x100;
/** Sticky keys can lock any modifier. NumLock, the one left out, changes no key that we use. */
const LOCKS = 0b1110_1111;
const POINTER_MAPPING = 2;

/** The server's XTEST pointer and keyboard, by keycode. It keeps the record of what is down. */
export class Devices {
  readonly down: Down = { keys: new Set(), buttons: new Set() };
  readonly borrowed: Borrowed;
  readonly #x: XConnection;
  readonly #xtest: Extensions["xtest"];
  readonly #xkb: Extensions["xkb"];
  /** What each physical button counts as. A left-handed desktop swaps them, for XTEST too. */
  #buttons: number[];

  /** `holder` is the same for each connection of a session. */
  static async open(x: XConnection, holder: string): Promise<Devices> {
    const [xtest, xkb, borrowed, buttons] = await Promise.all([
      x.extension("xtest"),
      x.extension("xkb"),
      Borrowed.open(x, `_RDPCLI_${holder}_borrowed`),
      x.query("GetPointerMapping"),
    ]);
    return new Devices(x, xtest, xkb, borrowed, buttons);
  }

  private constructor(
    x: XConnection,
    xtest: Extensions["xtest"],
    xkb: Extensions["xkb"],
    borrowed: Borrowed,
    buttons: number[],
  ) {
    this.#x = x;
    this.#xtest = xtest;
    this.#xkb = xkb;
    this.borrowed = borrowed;
    this.#buttons = buttons;
    x.on("MappingNotify", async ({ request }) => {
      if (request === POINTER_MAPPING)
        this.#buttons = await x.query("GetPointerMapping").catch(() => this.#buttons);
    });
  }

  /** Undoes what a lost connection left. XTEST cannot release what a person holds on a real keyboard or mouse. */
  async recover(): Promise<void> {
    const { min_keycode: first, max_keycode: last } = this.#x.display;
    for (const button of HOLDABLE_BUTTONS) this.button(button, false);
    for (let keycode = first; keycode <= last; keycode++) this.key(keycode, false);
    await this.borrowed.inherit();
    this.undo();
  }

  /** `reusable` are borrowed keycodes that the app is known to have finished with. */
  async readKeyboard(reusable: Set<number>): Promise<Keyboard> {
    const x = this.#x;
    const first = x.display.min_keycode;
    // Each keyboard has a keymap of its own, and the server shows that of the last one used. Releasing a
    // key that is not down makes that ours, and reaches no app.
    this.#fake(FAKE.keyRelease, first);
    const inUse = new Set(this.borrowed.keycodes.filter((keycode) => !reusable.has(keycode)));
    const [rows, modifiers, down, { globalAutoRepeat }, locks] = await Promise.all([
      x.keyboardMapping(),
      x.query("GetModifierMapping"),
      x.query("QueryKeymap"),
      x.query("GetKeyboardControl"),
      x.reply<Omit<KeyboardState, "held">>((done) => this.#xkb.GetState(CORE_KEYBOARD, done)),
    ]);
    const byKeycode = new Map(rows.map((row, index) => [first + index, row]));
    for (const keycode of reusable) rows[keycode - first] = [];
    const held = [...new Set(modifiers.flat())].filter(
      (keycode) =>
        (down[keycode >> 3] ?? 0) & (1 << (keycode & 7)) &&
        isModifier(rows[keycode - first]?.[0] ?? 0) &&
        !this.down.keys.has(keycode),
    );
    return {
      keymap: readKeymap(first, rows, modifiers, inUse),
      rows: byKeycode,
      state: { ...locks, held },
      repeats: Boolean(globalAutoRepeat),
    };
  }

  /** Lifts held, latched and locked modifiers and selects the first layout, as need be. Returns the way back. */
  neutralize({ lockedMods, latchedMods, lockedGroup, held }: KeyboardState): () => void {
    const isLocked = Boolean(lockedMods & LOCKS || latchedMods || lockedGroup);
    const lock = (mods: number, latches: number, group: number): void => {
      if (!isLocked || this.#x.closed.aborted) return;
      this.#xkb.LatchLockState(CORE_KEYBOARD, LOCKS, mods, true, group, latchedMods, latches, false, 0);
    };
    for (const keycode of held) this.#fake(FAKE.keyRelease, keycode);
    lock(0, 0, 0);
    return () => {
      for (const keycode of held) this.#fake(FAKE.keyPress, keycode);
      lock(lockedMods & LOCKS, latchedMods, lockedGroup);
    };
  }

  /** The server decides as a key goes down whether to repeat it, and would go on for as long as a link is lost. */
  withoutRepeat(press: () => void): void {
    this.#x.send("ChangeKeyboardControl", { autoRepeatMode: 0 });
    press();
    this.#x.send("ChangeKeyboardControl", { autoRepeatMode: 1 });
  }

  /** Has the server send out the events so far, to every program, before it reads our next request. */
  yield(): void {
    if (!this.#x.closed.aborted)
      this.#xtest.FakeInput(FAKE.keyRelease, this.#x.display.min_keycode, 1, this.#x.root, 0, 0);
  }

  move({ x, y }: Point): void {
    this.#fake(FAKE.motion, 0, x, y);
  }

  key(keycode: number, down: boolean): void {
    if (this.#fake(down ? FAKE.keyPress : FAKE.keyRelease, keycode))
      this.down.keys[down ? "add" : "delete"](keycode);
  }

  button(button: number, down: boolean): void {
    const physical = this.#buttons.indexOf(button) + 1 || button;
    if (this.#fake(down ? FAKE.buttonPress : FAKE.buttonRelease, physical)) {
      this.down.buttons[down ? "add" : "delete"](button);
    }
  }

  /** Lets go of every button and key, but for those in `keep`. */
  release(keep?: Down): void {
    for (const button of this.down.buttons) if (!keep?.buttons.has(button)) this.button(button, false);
    for (const keycode of [...this.down.keys].reverse())
      if (!keep?.keys.has(keycode)) this.key(keycode, false);
  }

  undo(): void {
    this.release();
    this.borrowed.giveBack(this.borrowed.keycodes);
  }

  #fake(type: number, detail: number, x = 0, y = 0): boolean {
    if (this.#x.closed.aborted) return false;
    this.#xtest.FakeInput(type, detail, 0, this.#x.root, x, y);
    return true;
  }
}
