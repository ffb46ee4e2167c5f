import { abortable, pause, within } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Action, Button, Dispatch, Wheel } from "../desktop.ts";
import { chord } from "../gestures.ts";
import { KEY } from "../keysyms.ts";
import type { XConnection } from "./connection.ts";
import type { Devices, Keyboard } from "./devices.ts";
import { Barrier, type FocusedWindow, findFocus } from "./focus.ts";
import { type KeyPlan, planKeys } from "./keymap.ts";

const BUTTONS: Record<Button, number> = { left: 1, middle: 2, right: 3 };
const WHEEL: Record<Wheel, number> = { up: 4, down: 5, left: 6, right: 7 };
/** With a Shift around each, this many characters still fit one SSH packet, so no cut splits a keystroke. */
const PIECE = 200;
/** All that can be done for an app that has no way to say that it has read its keys. */
const UNACKNOWLEDGED_MS = 150;
/** How long new input waits for keycodes that a busy app still needs, before it does without them. */
const BORROWED_WAIT_MS = 1000;

type Keys = Keyboard & { plan: KeyPlan };

/** Turns actions and text into key and button events, borrowing spare keycodes for what the layout lacks. */
export class X11Input {
  readonly #x: XConnection;
  readonly #devices: Devices;
  readonly #barrier: Barrier;
  #givenBack: Promise<unknown> = Promise.resolve();

  constructor(x: XConnection, devices: Devices) {
    this.#x = x;
    this.#devices = devices;
    this.#barrier = new Barrier(x);
  }

  isHeld(button: Button): boolean {
    return this.#devices.residue.buttons.has(BUTTONS[button]);
  }

  async acknowledge(signal: AbortSignal): Promise<boolean> {
    const passed = findFocus(this.#x).then((focus) => this.#barrier.pass(focus));
    return (await abortable(passed, signal)) === "acknowledged";
  }

  async perform(actions: Action[], dispatch: Dispatch): Promise<void> {
    const keysyms = actions.flatMap((action) => (action.type === "key" ? [action.keysym] : []));
    if (keysyms.length === 0) return this.#send(actions, undefined, dispatch);

    const keyboard = await this.#readKeyboard(dispatch.signal);
    const plan = planKeys(keyboard.keymap, keysyms, "chords");
    if (plan.count < keysyms.length) throw noSpareKeycode();
    const focus = plan.bindings.size > 0 ? this.#findFocus() : undefined;
    try {
      await this.#send(actions, { ...keyboard, plan }, dispatch);
    } finally {
      if (focus) this.#giveBack([...plan.bindings.keys()], this.#whenRead(focus, plan));
    }
  }

  async type(keysyms: number[], dispatch: Dispatch, onSent: (count: number) => void): Promise<boolean> {
    const keyboard = await this.#readKeyboard(dispatch.signal);
    const { strokes, spare } = keyboard.keymap;
    if (spare.length === 0 && !keysyms.every((keysym) => strokes.has(keysym))) throw noSpareKeycode();

    let confirmed = true;
    let read: Promise<boolean> = Promise.resolve(true);
    try {
      for (let sent = 0; sent < keysyms.length; ) {
        const piece = keysyms.slice(sent, sent + PIECE);
        const plan = planKeys(keyboard.keymap, piece, "text");
        const actions = piece.slice(0, plan.count).flatMap((keysym) => chord([keysym]));
        const focus = this.#findFocus();
        const sending = (): void => {
          dispatch.sending();
          sent += plan.count;
          onSent(sent);
        };
        const arrival = this.#send(actions, { ...keyboard, plan }, { ...dispatch, sending });
        read = this.#whenRead(focus, plan);
        const [, acknowledged] = await Promise.all([arrival, abortable(read, dispatch.signal)]);
        confirmed &&= acknowledged;
      }
    } finally {
      this.#giveBack(spare, read);
    }
    await abortable(this.#givenBack, dispatch.signal);
    return confirmed;
  }

  /** Waits a little for apps to finish with borrowed keycodes, then puts everything back. */
  async close(): Promise<void> {
    await within(BORROWED_WAIT_MS, this.#givenBack);
    this.#devices.undo();
  }

  async #readKeyboard(signal: AbortSignal): Promise<Keyboard> {
    await within(BORROWED_WAIT_MS, this.#givenBack, signal);
    return abortable(this.#devices.readKeyboard(), signal);
  }

  /** Asked before the keys are sent, since they may move the focus. A lost link is for the sender to report. */
  #findFocus(): Promise<FocusedWindow | undefined> {
    return findFocus(this.#x).catch(() => undefined);
  }

  /**
   * An app looks a key up only when it comes to that event, so a borrowed keycode must keep its keysym
   * until then. Resolves to whether the app acknowledged the keys.
   */
  async #whenRead(focus: Promise<FocusedWindow | undefined>, plan: KeyPlan): Promise<boolean> {
    const outcome = await this.#barrier.pass(await focus);
    if (outcome === "none" && plan.bindings.size > 0) await pause(UNACKNOWLEDGED_MS);
    return outcome === "acknowledged";
  }

  /** Goes on after a time-out, so that an app that was only busy still gets the right characters. */
  #giveBack(keycodes: number[], read: Promise<unknown>): void {
    this.#givenBack = read
      .then(async () => {
        if (!keycodes.some((keycode) => this.#devices.residue.borrowed.has(keycode))) return;
        this.#devices.giveBack(keycodes);
        await this.#x.sync();
      })
      .catch(() => {});
  }

  /** Everything between two pauses leaves in one write. */
  async #send(actions: Action[], keys: Keys | undefined, dispatch: Dispatch): Promise<void> {
    const devices = this.#devices;
    const heldBefore = { keys: new Set(devices.residue.keys), buttons: new Set(devices.residue.buttons) };
    this.#x.closed.throwIfAborted();
    dispatch.sending();
    for (const [keycode, keysyms] of keys?.plan.bindings ?? []) devices.borrow(keycode, keysyms);
    // Putting the locks back would undo a press of Caps Lock itself.
    const restoreLocks =
      keys && !keys.plan.strokes.has(KEY.capsLock) ? devices.suspendLocks(keys.locks) : undefined;
    try {
      for (const action of actions) {
        if (action.type !== "pause") {
          this.#act(action, keys);
          continue;
        }
        this.#x.sync().then(dispatch.arrived, () => {});
        await pause(action.ms, dispatch.signal);
        this.#x.closed.throwIfAborted();
        dispatch.sending();
      }
    } catch (error) {
      devices.release(heldBefore);
      throw error;
    } finally {
      restoreLocks?.();
    }
    await abortable(this.#x.sync(), dispatch.signal);
    dispatch.arrived();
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
      const addShift = shift !== undefined && !devices.residue.keys.has(shift);
      if (addShift) devices.key(shift, true);
      devices.key(stroke.keycode, action.down);
      if (addShift) devices.key(shift, false);
    }
  }
}

function noSpareKeycode(): RdpError {
  return new RdpError(
    "unsupported",
    "The keyboard layout lacks some of these keys, and too few keycodes are free to add them.",
    "Send fewer keys at once, or use `linux text --method clipboard`.",
  );
}
