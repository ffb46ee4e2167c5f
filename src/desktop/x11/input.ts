import { abortable, pause, within } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Action, Button, Dispatch, Wheel } from "../desktop.ts";
import { chord } from "../gestures.ts";
import { KEY } from "../keysyms.ts";
import { Barrier } from "./barrier.ts";
import type { XConnection } from "./connection.ts";
import type { Devices, Keyboard } from "./devices.ts";
import type { Focus, FocusedWindow } from "./focus.ts";
import { KeyLoan } from "./key-loan.ts";
import { type KeyPlan, planKeys } from "./keymap.ts";

const BUTTONS: Record<Button, number> = { left: 1, middle: 2, right: 3 };
const WHEEL: Record<Wheel, number> = { up: 4, down: 5, left: 6, right: 7 };
/** With a Shift around each, this many characters still fit one SSH packet, so no cut splits a keystroke. */
const PIECE = 200;
/** How long new input waits for keycodes that a busy app still needs, before it does without them. */
const BORROWED_WAIT_MS = 1000;

type Keys = Keyboard & { plan: KeyPlan };
type Prepared = [Keyboard, FocusedWindow | undefined];

/** Turns actions and text into key and button events, borrowing spare keycodes for what the layout lacks. */
export class X11Input {
  readonly #x: XConnection;
  readonly #devices: Devices;
  readonly #focus: Focus;
  readonly #barrier: Barrier;
  #givenBack: Promise<unknown> = Promise.resolve();

  constructor(x: XConnection, devices: Devices, focus: Focus) {
    this.#x = x;
    this.#focus = focus;
    this.#devices = devices;
    this.#barrier = new Barrier(x);
  }

  isHeld(button: Button): boolean {
    return this.#devices.down.buttons.has(BUTTONS[button]);
  }

  async acknowledge(signal: AbortSignal, window?: FocusedWindow): Promise<boolean> {
    const pass = async (): Promise<string> => this.#barrier.pass(window ?? (await this.#focus.find()));
    return (await abortable(pass(), signal)) === "acknowledged";
  }

  async perform(actions: Action[], dispatch: Dispatch): Promise<void> {
    const keysyms = actions.flatMap((action) => (action.type === "key" ? [action.keysym] : []));
    if (keysyms.length === 0) {
      await dispatch.check?.();
      return this.#send(actions, undefined, dispatch);
    }

    await this.#withLoan(dispatch.signal, async (loan) => {
      const [keyboard, window] = await this.#prepare(dispatch, loan);
      const plan = planKeys(keyboard.keymap, keysyms, "chords");
      if (plan.count < keysyms.length) throw noSpareKeycode();
      if (await loan.bind(plan, window, dispatch.signal)) await dispatch.check?.();
      try {
        await this.#send(actions, { ...keyboard, plan }, dispatch);
      } finally {
        if (plan.bindings.size > 0) loan.keepUntilRead(window, plan);
      }
    });
  }

  async type(keysyms: number[], dispatch: Dispatch, onSent: (count: number) => void): Promise<boolean> {
    const { signal } = dispatch;
    let confirmed = true;
    await this.#withLoan(signal, async (loan) => {
      let last: Prepared | undefined;
      for (let sent = 0; sent < keysyms.length; ) {
        const piece = keysyms.slice(sent, sent + PIECE);
        // The keymap has most likely stayed the same, so the binding can share a round trip with reading it.
        const early = last && loan.bind(planKeys(last[0].keymap, piece, "text"), last[1], signal);
        [last] = await Promise.all([this.#prepare(dispatch, loan), early]);
        const [keyboard, window] = last;
        const { strokes, spare } = keyboard.keymap;
        if (spare.length === 0 && !keysyms.every((keysym) => strokes.has(keysym))) throw noSpareKeycode();

        const plan = planKeys(keyboard.keymap, piece, "text");
        if (await loan.bind(plan, window, signal)) await dispatch.check?.();
        const actions = piece.slice(0, plan.count).flatMap((keysym) => chord([keysym]));
        const sending = (): void => {
          dispatch.sending();
          sent += plan.count;
          onSent(sent);
        };
        const arrival = this.#send(actions, { ...keyboard, plan }, { ...dispatch, sending });
        const [, acknowledged] = await Promise.all([
          arrival,
          abortable(loan.keepUntilRead(window, plan), signal),
        ]);
        confirmed &&= acknowledged;
      }
    });
    // The caller may look at the keymap as soon as it has the reply.
    await abortable(this.#givenBack, signal);
    return confirmed;
  }

  /** Waits a little for apps to finish with borrowed keycodes, then puts everything back. */
  async close(): Promise<void> {
    await within(BORROWED_WAIT_MS, this.#givenBack);
    this.#devices.undo();
  }

  async #withLoan(signal: AbortSignal, job: (loan: KeyLoan) => Promise<void>): Promise<void> {
    await within(BORROWED_WAIT_MS, this.#givenBack, signal);
    const loan = new KeyLoan(this.#x, this.#devices, this.#barrier);
    try {
      await job(loan);
    } finally {
      this.#givenBack = loan.end();
    }
  }

  /** All that must be known just before keys go, in one round trip. */
  async #prepare(dispatch: Dispatch, loan: KeyLoan): Promise<Prepared> {
    const reading = Promise.all([
      this.#devices.readKeyboard(loan.keycodes),
      this.#focus.find(),
      dispatch.check?.(),
    ]);
    const [keyboard, window] = await abortable(reading, dispatch.signal);
    loan.verify(keyboard.rows);
    return [keyboard, window];
  }

  /** Everything between two pauses leaves in one write. */
  async #send(actions: Action[], keys: Keys | undefined, dispatch: Dispatch): Promise<void> {
    const devices = this.#devices;
    const heldBefore = { keys: new Set(devices.down.keys), buttons: new Set(devices.down.buttons) };
    this.#x.closed.throwIfAborted();
    dispatch.sending();
    // Putting the locks back would undo a press of Caps Lock itself.
    let restore = keys && !keys.plan.strokes.has(KEY.capsLock) ? devices.neutralize(keys.state) : undefined;
    const restoreState = (): void => {
      restore?.();
      restore = undefined;
    };
    const wouldRepeat = keys?.repeats && leavesKeysDown(actions);
    try {
      for (const action of actions) {
        if (action.type !== "pause") {
          if (wouldRepeat && action.type === "key") devices.withoutRepeat(() => this.#act(action, keys));
          else this.#act(action, keys);
          continue;
        }
        this.#x.sync().then(dispatch.arrived, () => {});
        await pause(action.ms, dispatch.signal);
        this.#x.closed.throwIfAborted();
        dispatch.sending();
      }
      restoreState();
      await abortable(this.#x.sync().then(dispatch.arrived), dispatch.signal);
    } catch (error) {
      devices.release(heldBefore);
      restoreState();
      throw error;
    }
  }

  #act(action: Exclude<Action, { type: "pause" }>, keys: Keys | undefined): void {
    const devices = this.#devices;
    if (action.type === "move") {
      devices.move(action.to);
    } else if (action.type === "button") {
      devices.button(BUTTONS[action.button], action.down);
    } else if (action.type === "wheel") {
      devices.button(WHEEL[action.direction], true);
      devices.button(WHEEL[action.direction], false);
    } else {
      const stroke = keys?.plan.strokes.get(action.keysym);
      if (!stroke) throw new Error(`No key was planned for keysym ${action.keysym}.`);
      const shift = stroke.shift && action.down ? keys?.keymap.shiftKeycode : undefined;
      const addShift = shift !== undefined && !devices.down.keys.has(shift);
      if (addShift) devices.key(shift, true);
      devices.key(stroke.keycode, action.down);
      if (addShift) devices.key(shift, false);
    }
  }
}

/** Whether a key is still down at the end of some write. */
function leavesKeysDown(actions: Action[]): boolean {
  const down = new Set<number>();
  for (const action of actions) {
    if (action.type === "pause" && down.size > 0) break;
    if (action.type === "key") down[action.down ? "add" : "delete"](action.keysym);
  }
  return down.size > 0;
}

function noSpareKeycode(): RdpError {
  return new RdpError(
    "unsupported",
    "The keyboard layout lacks some of these keys, and too few keycodes are free to add them.",
    "Send fewer keys at once, or use `linux text --method clipboard`.",
  );
}
