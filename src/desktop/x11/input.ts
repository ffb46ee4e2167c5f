import { abortable, pause, within } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Action, Button, Dispatch, Wheel } from "../desktop.ts";
import { chord } from "../gestures.ts";
import { KEY } from "../keysyms.ts";
import { Barrier } from "./barrier.ts";
import type { XConnection } from "./connection.ts";
import type { Devices, Keyboard } from "./devices.ts";
import type { Focus, FocusedWindow } from "./focus.ts";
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
    return this.#devices.residue.buttons.has(BUTTONS[button]);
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

    await within(BORROWED_WAIT_MS, this.#givenBack, dispatch.signal);
    const [keyboard, window] = await this.#prepare(dispatch);
    const plan = planKeys(keyboard.keymap, keysyms, "chords");
    if (plan.count < keysyms.length) throw noSpareKeycode();
    try {
      await this.#send(actions, { ...keyboard, plan }, dispatch);
    } finally {
      if (plan.bindings.size > 0) this.#giveBack([...plan.bindings.keys()], this.#whenRead(window, plan));
    }
  }

  async type(keysyms: number[], dispatch: Dispatch, onSent: (count: number) => void): Promise<boolean> {
    await within(BORROWED_WAIT_MS, this.#givenBack, dispatch.signal);
    const borrowed = new Set<number>();
    let confirmed = true;
    let read: Promise<boolean> = Promise.resolve(true);
    try {
      for (let sent = 0; sent < keysyms.length; ) {
        const [keyboard, window] = await this.#prepare(dispatch, borrowed);
        const { strokes, spare } = keyboard.keymap;
        if (spare.length === 0 && !keysyms.every((keysym) => strokes.has(keysym))) throw noSpareKeycode();

        const piece = keysyms.slice(sent, sent + PIECE);
        const plan = planKeys(keyboard.keymap, piece, "text");
        const actions = piece.slice(0, plan.count).flatMap((keysym) => chord([keysym]));
        const sending = (): void => {
          dispatch.sending();
          for (const keycode of plan.bindings.keys()) borrowed.add(keycode);
          sent += plan.count;
          onSent(sent);
        };
        const arrival = this.#send(actions, { ...keyboard, plan }, { ...dispatch, sending });
        read = this.#whenRead(window, plan);
        const [, acknowledged] = await Promise.all([arrival, abortable(read, dispatch.signal)]);
        confirmed &&= acknowledged;
      }
    } finally {
      this.#giveBack([...borrowed], read);
    }
    // The caller may look at the keymap as soon as it has the reply.
    if (borrowed.size > 0)
      await abortable(
        this.#givenBack.then(() => this.#x.sync()),
        dispatch.signal,
      );
    return confirmed;
  }

  /** Waits a little for apps to finish with borrowed keycodes, then puts everything back. */
  async close(): Promise<void> {
    await within(BORROWED_WAIT_MS, this.#givenBack);
    this.#devices.undo();
  }

  /** All that must be known just before keys go, in one round trip. */
  #prepare(
    dispatch: Dispatch,
    reusable?: Set<number>,
  ): Promise<[Keyboard, FocusedWindow | undefined, unknown]> {
    return abortable(
      Promise.all([this.#devices.readKeyboard(reusable), this.#focus.find(), dispatch.check?.()]),
      dispatch.signal,
    );
  }

  /**
   * An app looks a key up only when it comes to that event, so a borrowed keycode must keep its keysym
   * until then. Resolves to whether the app acknowledged the keys.
   */
  async #whenRead(window: FocusedWindow | undefined, plan: KeyPlan): Promise<boolean> {
    const outcome = await this.#barrier.pass(window);
    if (outcome === "none" && plan.bindings.size > 0) await pause(UNACKNOWLEDGED_MS);
    return outcome === "acknowledged";
  }

  /** Goes on after a time-out, so that an app that was only busy still gets the right characters. */
  #giveBack(keycodes: number[], read: Promise<unknown>): void {
    if (keycodes.length > 0)
      this.#givenBack = read.then(() => this.#devices.giveBack(keycodes)).catch(() => {});
  }

  /** Everything between two pauses leaves in one write. */
  async #send(actions: Action[], keys: Keys | undefined, dispatch: Dispatch): Promise<void> {
    const devices = this.#devices;
    const heldBefore = { keys: new Set(devices.residue.keys), buttons: new Set(devices.residue.buttons) };
    this.#x.closed.throwIfAborted();
    dispatch.sending();
    for (const [keycode, keysyms] of keys?.plan.bindings ?? []) devices.borrow(keycode, keysyms);
    // Putting the locks back would undo a press of Caps Lock itself.
    let restore = keys && !keys.plan.strokes.has(KEY.capsLock) ? devices.neutralize(keys.state) : undefined;
    const restoreState = (): void => {
      restore?.();
      restore = undefined;
    };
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
      restoreState();
      await abortable(this.#x.sync(), dispatch.signal);
    } catch (error) {
      devices.release(heldBefore);
      restoreState();
      throw error;
    }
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
