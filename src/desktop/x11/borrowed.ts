import type { XConnection } from "./connection.ts";
import { REPLACE, wordsOf } from "./properties.ts";
import { CARDINAL } from "./wire.ts";

const MAX_WORDS = 512;

type Bindings = [keycode: number, keysyms: [number, number]][];

/**
 * The spare keycodes that carry a keysym of ours. A property of the root window lists them, in pairs of keycode
 * and keysym, and changes in the same write as they do. So it is true after a lost link or a killed broker.
 */
export class Borrowed {
  readonly #x: XConnection;
  readonly #property: number;
  readonly #keysyms = new Map<number, number>();

  static async open(x: XConnection, property: string): Promise<Borrowed> {
    return new Borrowed(x, await x.query("InternAtom", false, property));
  }

  private constructor(x: XConnection, property: number) {
    this.#x = x;
    this.#property = property;
  }

  get keycodes(): number[] {
    return [...this.#keysyms.keys()];
  }

  bind(bindings: Bindings): void {
    for (const [keycode, [plain]] of bindings) this.#keysyms.set(keycode, plain);
    this.#record();
    for (const [keycode, keysyms] of bindings) this.#x.send("ChangeKeyboardMapping", keycode, 2, keysyms);
  }

  giveBack(keycodes: Iterable<number>): void {
    const ours = [...keycodes].filter((keycode) => this.#keysyms.delete(keycode));
    for (const keycode of ours) this.#x.send("ChangeKeyboardMapping", keycode, 2, [0, 0]);
    if (ours.length > 0) this.#record();
  }

  /** Takes on what an earlier connection borrowed, unless a new layout has since put the keycode to other use. */
  async inherit(): Promise<void> {
    const x = this.#x;
    const first = x.display.min_keycode;
    const [listed, rows] = await Promise.all([
      x.query("GetProperty", 0, x.root, this.#property, 0, 0, MAX_WORDS).then(wordsOf),
      x.keyboardMapping(),
    ]);
    for (let at = 0; at < listed.length; at += 2) {
      const [keycode = 0, keysym = 0] = listed.slice(at);
      if (rows[keycode - first]?.[0] === keysym) this.#keysyms.set(keycode, keysym);
    }
    this.#record();
  }

  #record(): void {
    const x = this.#x;
    if (this.#keysyms.size === 0) x.send("DeleteProperty", x.root, this.#property);
    else x.send("ChangeProperty", REPLACE, x.root, this.#property, CARDINAL, 32, [...this.#keysyms].flat());
  }
}
