// Turns a person's presses and keystrokes into clicks, drags, keys and text.
import { Queue } from "../../../async/queue.ts";
import type { Button } from "../../../desktop/desktop.ts";
import type { Point } from "../../../desktop/geometry.ts";
import { gap, type Line, literal } from "../../../flows/record/entries.ts";
import { ancestorsOf } from "../../../perception/element.ts";
import type { Held } from "../../../viewer/held.ts";
import type { Input } from "../../../viewer/wire/messages.ts";
import type { Witness } from "../../../viewer/witness.ts";
import type { Look } from "../../pixel-sight.ts";
import { byPlace, nameOf, type Target, targetAt } from "./naming.ts";
import type { Recorder } from "./recorder.ts";
import { focusIn, isOpenly, isPassword, judge, typedLines } from "./typing.ts";

const DOUBLE_CLICK_MS = 400;
/** A hand that clicks moves this far without meaning to. */
const SLIP = 5;
/** After this long without a key, text is stored. */
const IDLE_MS = 1000;
const MAX_WHEEL_STEPS = 1000;
const EDITS = /^(Backspace|Delete|Home|End|Arrow(Left|Right))$/;

type Fill = (lines: Line[]) => void;
type Of<T extends Input["type"]> = Extract<Input, { type: T }>;

interface Press {
  kind: "press";
  fill: Fill;
  /** What has to be clicked first. */
  lead: Line[];
  target: Target;
  at: Point;
  button: Button;
  modifiers: string | undefined;
  count: number;
  time: number;
  isDown: boolean;
}

/** The latest thing that the person did, which their next input may go on with. */
type Gesture =
  | Press
  | { kind: "text"; fill: Fill; before: Look | undefined; text: string }
  | { kind: "wheel"; fill: Fill; target: Target; at: Point; modifiers?: string; dx: number; dy: number }
  | { kind: "missed" };

const isNear = (a: Point, b: Point): boolean => Math.hypot(a.x - b.x, a.y - b.y) <= SLIP;
const modifiersOf = ({ keys }: Pick<Held, "keys">): string | undefined =>
  keys.filter((key) => key !== "space").join("+") || undefined;

export class PersonScribe implements Witness {
  readonly #recorder: Recorder;
  readonly #turns = new Queue();
  #gesture: Gesture | undefined;
  #lastClicked: string | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  see(input: Input, held: Held, send: () => Promise<void>): Promise<void> {
    return this.#turns.run(async () => {
      const sent = await this.#prepare(input, held);
      try {
        await send();
      } catch (error) {
        if (sent) await this.#interrupt("some of a person's input may not have arrived.");
        throw error;
      }
      await sent?.();
    });
  }

  miss(): void {
    this.#turns.run(async () => {
      if (this.#gesture?.kind !== "missed")
        await this.#interrupt("a person acted under Private, or without having agreed to be recorded.");
      this.#gesture = { kind: "missed" };
    });
  }

  /** Stores what is under way, since something else comes next. */
  finish(): Promise<void> {
    return this.#turns.run(() => this.#end());
  }

  async #interrupt(reason: string): Promise<void> {
    const fill = this.#recorder.begin("a person's input");
    await this.#end();
    fill([gap(reason)]);
  }

  async #end(): Promise<void> {
    const gesture = this.#gesture;
    this.#gesture = undefined;
    clearTimeout(this.#idle);
    if (gesture?.kind === "press" && gesture.isDown)
      gesture.fill([gap("a person's click or drag was cut short.")]);
    if (gesture?.kind !== "text") return;
    const pieces = gesture.text ? await judge(this.#recorder, gesture.before, gesture.text) : [];
    gesture.fill(typedLines(this.#recorder, pieces, { do: "type" }));
  }

  async #start(what: string): Promise<{ look: Look | undefined; fill: Fill }> {
    await this.#end();
    return { look: await this.#recorder.look(), fill: this.#recorder.begin(`a person's ${what}`) };
  }

  async #targetAt(look: Look | undefined, at: Point, presses: boolean): Promise<Target> {
    const target = look && (await this.#recorder.sighted((sight) => targetAt(sight, look, at, presses)));
    return target ?? byPlace(at, "The screen could not be read");
  }

  /** Gives what is to be done once the input has gone, if it matters to a flow. */
  async #prepare(input: Input, held: Held): Promise<(() => unknown) | undefined> {
    switch (input.type) {
      case "pointer":
        return this.#pointer(input, held);
      case "wheel":
        return this.#wheel(input);
      case "keys":
        return this.#keys(input, held);
      case "text":
        return this.#text(input.text);
      case "paste": {
        if (!isOpenly(this.#typing?.before) && this.#typing) return this.#text(input.text);
        const { look, fill } = await this.#start("paste");
        const recorder = this.#recorder;
        return async () =>
          fill(typedLines(recorder, await judge(recorder, look, input.text), { do: "linux_text" }));
      }
      default:
        return undefined;
    }
  }

  get #typing(): Extract<Gesture, { kind: "text" }> | undefined {
    return this.#gesture?.kind === "text" ? this.#gesture : undefined;
  }

  async #pointer(input: Of<"pointer">, held: Held): Promise<(() => void) | undefined> {
    const { at, buttons } = input;
    const last = this.#gesture?.kind === "press" ? this.#gesture : undefined;
    if (last?.isDown && !buttons.includes(last.button)) return () => this.#released(last, at);
    const button = buttons.find((each) => !held.buttons.includes(each));
    if (!button) return undefined;
    const isAgain = last?.button === button && isNear(last.at, at) && last.count < 3;
    if (isAgain && performance.now() - last.time < DOUBLE_CLICK_MS)
      return () => Object.assign(last, { count: last.count + 1, time: performance.now(), isDown: true });

    const { look, fill } = await this.#start("click");
    const target = await this.#targetAt(look, at, true);
    const lead = look ? this.#hoveredMenus(look, target) : [];
    this.#lastClicked = target.element?.id;
    const modifiers = modifiersOf(input);
    const press: Press = {
      kind: "press",
      fill,
      lead,
      target,
      at,
      button,
      modifiers,
      count: 1,
      time: 0,
      isDown: true,
    };
    this.#gesture = press;
    return () => (press.time = performance.now());
  }

  /** A submenu opens under a pointer that only rests on its item. */
  #hoveredMenus({ reading }: Look, { element }: Target): Line[] {
    const items = (element ? ancestorsOf(element) : []).filter(({ role }) => role === "menuitem");
    const clicked = items.findIndex(({ id }) => id === this.#lastClicked);
    return (clicked < 0 ? items : items.slice(0, clicked)).reverse().flatMap((item) => {
      const where = nameOf(reading, item)?.where;
      return where ? [{ step: literal({ do: "click", ...where }), isInput: true }] : [];
    });
  }

  #released(press: Press, to: Point): void {
    const { at, count, modifiers, fill, lead } = press;
    const button = press.button === "left" ? undefined : press.button;
    const isClick = isNear(at, to);
    const { where, note } = isClick ? press.target : byPlace(at, "A drag goes from one point to another");
    const step = isClick
      ? { do: "click", ...where, button, count: count > 1 ? count : undefined, modifiers }
      : { do: "drag", ...where, to_x: to.x, to_y: to.y, button, modifiers };
    press.isDown = false;
    if (!isClick) this.#gesture = undefined;
    fill([...lead, { step: literal(step), note, isInput: true }]);
  }

  async #wheel(input: Of<"wheel">): Promise<(() => void) | undefined> {
    const { at, dx, dy } = input;
    if (dx === 0 && dy === 0) return undefined;
    const modifiers = modifiersOf(input);
    const goesOn = (sum: number, more: number): boolean =>
      sum * more >= 0 && Math.abs(sum + more) <= MAX_WHEEL_STEPS;
    let turn = this.#gesture?.kind === "wheel" ? this.#gesture : undefined;
    if (
      !(
        turn &&
        isNear(turn.at, at) &&
        turn.modifiers === modifiers &&
        goesOn(turn.dx, dx) &&
        goesOn(turn.dy, dy)
      )
    ) {
      const { look, fill } = await this.#start("scrolling");
      fill([]);
      turn = {
        kind: "wheel",
        fill,
        target: await this.#targetAt(look, at, false),
        at,
        modifiers,
        dx: 0,
        dy: 0,
      };
      this.#gesture = turn;
    }
    const whole = turn;
    return () => {
      whole.dx += dx;
      whole.dy += dy;
      const { where, note } = whole.target;
      const step = {
        do: "scroll",
        ...where,
        dx: whole.dx || undefined,
        dy: whole.dy || undefined,
        modifiers,
      };
      whole.fill([{ step: literal(step), note, isInput: true }]);
    };
  }

  async #keys(input: Of<"keys">, held: Held): Promise<(() => void) | undefined> {
    const isSpace = input.keys.includes("space") && !held.keys.includes("space");
    const chord = input.chord ?? (isSpace ? " " : undefined);
    if (chord === undefined) return undefined;
    const modifiers = modifiersOf(input);
    if ([...chord].length === 1 && (modifiers ?? "shift") === "shift") return this.#text(chord);

    // However a password is corrected, it stays one secret.
    const typing = this.#typing;
    const focus = focusIn(typing?.before);
    if (typing && focus && isPassword(focus) && EDITS.test(chord)) return undefined;
    if (typing?.text && !isOpenly(typing.before) && chord === "Backspace" && !modifiers)
      return () => (typing.text = [...typing.text].slice(0, -1).join(""));

    const { fill } = await this.#start("key");
    fill([]);
    const keys = [modifiers, chord === " " ? "space" : chord].filter(Boolean).join("+");
    return () => fill([{ step: literal({ do: "key", keys }), isInput: true }]);
  }

  async #text(text: string): Promise<() => void> {
    let typing = this.#typing;
    if (!typing) {
      const { look, fill } = await this.#start("typing");
      typing = { kind: "text", fill, before: look, text: "" };
      this.#gesture = typing;
    }
    const whole = typing;
    return () => {
      whole.text += text;
      clearTimeout(this.#idle);
      // Anything else is judged as a whole, when it is complete.
      if (isOpenly(whole.before)) this.#idle = setTimeout(() => this.finish(), IDLE_MS).unref();
    };
  }
}
