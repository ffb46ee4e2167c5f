import { abortable, pause } from "../../async/abort.ts";
import type { Barrier } from "./barrier.ts";
import type { XConnection } from "./connection.ts";
import type { Devices } from "./devices.ts";
import type { FocusedWindow } from "./focus.ts";
import type { KeyPlan } from "./keymap.ts";

/** All that can be done for an app that has no way to say that it has read its keys. */
const UNACKNOWLEDGED_MS = 150;

/** The spare keycodes that one command has borrowed, for keys that the layout lacks. */
export class KeyLoan {
  readonly keycodes = new Set<number>();
  readonly #x: XConnection;
  readonly #devices: Devices;
  readonly #barrier: Barrier;
  readonly #bound = new Map<number, [number, number]>();
  #read: Promise<unknown> = Promise.resolve();

  constructor(x: XConnection, devices: Devices, barrier: Barrier) {
    this.#x = x;
    this.#devices = devices;
    this.#barrier = barrier;
  }

  /**
   * Gives keycodes the keysyms of a plan. Chromium gets keys over one connection and looks them up over
   * another, so it must have had a turn to hear of the change before the first key comes. Resolves to
   * whether that meant waiting for the app.
   */
  async bind(
    { bindings }: KeyPlan,
    window: FocusedWindow | undefined,
    signal: AbortSignal,
  ): Promise<boolean> {
    const changes = [...bindings].filter(
      ([keycode, keysyms]) => `${this.#bound.get(keycode)}` !== `${keysyms}`,
    );
    if (changes.length === 0) return false;
    for (const [keycode, keysyms] of changes) {
      this.keycodes.add(keycode);
      this.#bound.set(keycode, keysyms);
    }
    this.#devices.borrowed.bind(changes);
    if (!window?.answersPing) return false;
    this.#devices.yield();
    await abortable(this.#barrier.pass(window), signal);
    return true;
  }

  /** Forgets the bindings that are not in this keymap, as after someone has changed the layout. */
  verify(rows: Map<number, number[]>): void {
    for (const [keycode, [plain]] of this.#bound)
      if (rows.get(keycode)?.[0] !== plain) this.#bound.delete(keycode);
  }

  /**
   * An app looks a key up only when it comes to that event, so a keycode must keep its keysym until then.
   * Resolves to whether the app acknowledged the keys.
   */
  keepUntilRead(window: FocusedWindow | undefined, plan: KeyPlan): Promise<boolean> {
    const read = this.#barrier.pass(window).then(async (outcome) => {
      if (outcome === "none" && plan.bindings.size > 0) await pause(UNACKNOWLEDGED_MS);
      return outcome === "acknowledged";
    });
    this.#read = read.catch(() => {});
    return read;
  }

  /** It goes on after a time-out, so that an app that was only busy still gets the right characters. */
  async end(): Promise<void> {
    if (this.keycodes.size === 0) return;
    await this.#read;
    this.#devices.borrowed.giveBack(this.keycodes);
    await this.#x.sync().catch(() => {});
  }
}
