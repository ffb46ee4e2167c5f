// Turns one of the agent's commands into steps that hold in another session.

import { abortable } from "../../../async/abort.ts";
import { centreOf } from "../../../desktop/geometry.ts";
import { isCharacter, KEY, parseChords } from "../../../desktop/keysyms.ts";
import { without } from "../../../flows/format/fit.ts";
import { gap, type Line, literal } from "../../../flows/record/entries.ts";
import { SETTABLE } from "../../../perception/operate/set-value.ts";
import { RdpError } from "../../../protocol/errors.ts";
import type { Arguments } from "../../../protocol/messages.ts";
import { toScreen, type View } from "../../../screen/view.ts";
import type { Admission } from "../../../session/admission.ts";
import { controlFlags, controlIn } from "../../control-target.ts";
import type { Look } from "../../pixel-sight.ts";
import { placeOnScreen } from "../../window-place.ts";
import { byPlace, nameOf, nameOfDrawn, type Target, targetAt } from "./naming.ts";
import type { Recorder } from "./recorder.ts";
import { isPassword, judge, type Piece, secretLine, typedLines } from "./typing.ts";
import { lastingConditions } from "./waits.ts";

/** They concern the caller's reply or its observation, and not the app. */
const FOR_THE_CALLER =
  "session observation allow_changed out screenshot inline snapshot settle_ms timeout_ms";
const TARGETING = ["x", "y", ...Object.keys(controlFlags.shape)];
/** Where these go within a control matters. */
const BY_PLACE = ["drag", "mouse_down", "mouse_up"];

/** One command, from before it is sent until its reply. */
export class Take {
  readonly #recorder: Recorder;
  readonly #tool: string;
  readonly #isInput: boolean;
  readonly #until: Arguments[] | undefined;
  readonly #timeoutMs: unknown;
  #args: Arguments;
  #fill: ((lines: Line[]) => void) | undefined;
  #look: Look | undefined;
  #target: Target | undefined;
  #pieces: Piece[] | undefined;

  /** `args` are parsed, but only those that were given. */
  constructor(recorder: Recorder, tool: string, isInput: boolean, args: Arguments) {
    const { until, ...rest } = args;
    this.#recorder = recorder;
    this.#tool = tool;
    this.#isInput = isInput;
    this.#timeoutMs = args.timeout_ms;
    this.#args = without(rest, [...FOR_THE_CALLER.split(" "), ...(isInput ? ["quiet_ms"] : [])]);
    this.#until = tool === "wait" ? ((args.any as Arguments[]) ?? [this.#args]) : (until as Arguments[]);
  }

  /** For input, in its turn at the gate: the screen is read before `send` changes it. */
  async around<T>({ token, view, follow, dispatch }: Admission, send: () => Promise<T>): Promise<T> {
    const recorder = this.#recorder;
    this.#look = await abortable(recorder.look(), dispatch.signal);
    if (view) await abortable(this.#aim(token, view), dispatch.signal);
    // The screen is compared with the observation after all this, not before.
    await follow();
    this.begin();
    const result = await send();
    const typed = this.#typed();
    if (typed) this.#pieces = await judge(recorder, this.#look, typed);
    return result;
  }

  begin(): void {
    this.#fill ??= this.#recorder.begin(`a \`${this.#tool}\``);
  }

  succeeded(reply: Arguments): void {
    this.begin();
    const until = this.#until && lastingConditions(this.#recorder, this.#until, reply, this.#isInput);
    const timeout = { timeout_ms: until && this.#timeoutMs };
    if (this.#tool === "wait" || this.#tool === "batch") {
      const step = { do: "wait", ...(until?.length === 1 ? until[0] : { any: until }), ...timeout };
      this.#fill?.(until ? [{ step: literal(step) }] : []);
      return;
    }
    const lines = this.#lines();
    const last = lines.at(-1);
    if (last?.isInput && until)
      Object.assign(last.step, literal({ until: until.length === 1 ? until[0] : until, ...timeout }));
    this.#fill?.(lines);
  }

  failed(cause: unknown): void {
    const { dispatched, whole } = RdpError.from(cause).details;
    if (!dispatched || this.#tool === "batch") this.#fill?.([]);
    else if (whole && (this.#pieces || !this.#typed())) {
      const note = "It was sent, but what it was to wait for did not come, and is left out.";
      this.#fill?.(this.#lines().map((line) => ({ ...line, note: line.note ?? note })));
    } else this.#fill?.([gap(`a \`${this.#tool}\` failed after some of it may have been sent.`)]);
  }

  /** The text that the command enters. For keys, each that is no character counts as a tab. */
  #typed(): string | undefined {
    const { text, keys } = this.#args as Record<string, string | undefined>;
    if (this.#tool === "type" || this.#tool === "linux_text") return text;
    if (this.#tool !== "key" || !keys) return undefined;
    const characters = parseChords(keys).map((chord) => {
      const [keysym = 0, other] = chord.filter((each) => each !== KEY.shift);
      return keysym && other === undefined && isCharacter(keysym)
        ? String.fromCodePoint(keysym & 0x1f_ffff)
        : "\t";
    });
    return characters.join("").trim() ? characters.join("") : undefined;
  }

  async #aim(token: string, view: View): Promise<void> {
    const [recorder, look, tool] = [this.#recorder, this.#look, this.#tool];
    const args = this.#args as Record<string, number | undefined> & { ref?: string; to_ref?: string };
    const { x, y, to_x, to_y, to_ref, ref } = args;
    const control = (flags: Arguments) =>
      recorder.sighted((sight) =>
        controlIn(sight, token, flags, tool === "set_value" ? SETTABLE : undefined),
      );
    if (tool === "windows_move") {
      this.#args = { ...args, ...placeOnScreen(view, this.#args) };
    } else if (x !== undefined && y !== undefined) {
      const at = toScreen(view, { x, y });
      this.#target = BY_PLACE.includes(tool)
        ? byPlace(at, "A drag goes from one point to another")
        : ((look && (await recorder.sighted((sight) => targetAt(sight, look, at, tool === "click")))) ??
          byPlace(at, "The screen could not be read"));
    } else if (ref !== undefined) {
      const found = await control({ ref });
      if (!found) return;
      const { element, reading } = found;
      const at = centreOf(element.box);
      const named =
        element.source === "accessibility"
          ? nameOf(reading, element)
          : look && (await recorder.sighted((sight) => nameOfDrawn(sight, look, element, at)));
      const takesPoints = !["set_value", "select", "check"].includes(tool);
      this.#target = named ?? (takesPoints ? byPlace(at) : undefined);
    } else if (tool === "set_value") {
      const where = without(args, ["value"]);
      this.#target = { where, element: (await control(where))?.element };
    }
    const end = to_ref === undefined ? undefined : (await control({ ref: to_ref }))?.element.box;
    const to = end
      ? centreOf(end)
      : to_x !== undefined && to_y !== undefined && toScreen(view, { x: to_x, y: to_y });
    if (to) this.#args = { ...without(args, ["to_ref"]), to_x: to.x, to_y: to.y };
  }

  #lines(): Line[] {
    const [recorder, tool, target, pieces] = [this.#recorder, this.#tool, this.#target, this.#pieces];
    const args = target ? { ...target.where, ...without(this.#args, TARGETING) } : this.#args;
    const note = target?.note ?? ("to_x" in args ? "It ends at coordinates." : undefined);
    const line = (step: Line["step"]): Line => ({ step: literal(step), note, isInput: this.#isInput });
    if ("ref" in args || "to_ref" in args)
      return [gap(`no lasting name was found for the control of a \`${tool}\`.`)];
    if (tool === "type" && typeof args.secret === "string") {
      const name = args.secret.toLowerCase();
      return [secretLine(/^[a-z]/.test(name) ? name : recorder.tape.newName(`secret_${name}`))];
    }
    if (tool === "key" && pieces?.some(({ secret }) => secret))
      return [gap("a `key` may have spelt a password.")];
    if (tool !== "key" && pieces)
      return typedLines(recorder, pieces, { do: tool, ...without(args, ["text"]) });
    const field = target?.element;
    if (tool === "set_value" && args.value !== "" && (!field || isPassword(field))) {
      const name = recorder.tape.newName(field?.name || "secret");
      const reason = field ? "It went into a password field." : "Its field could not be read.";
      return [
        line({ do: "click", ...target?.where }),
        line({ do: "key", keys: "ctrl+a" }),
        secretLine(name, reason),
      ];
    }
    if (tool.startsWith("windows_")) {
      const title = this.#look?.scene.windows.find(({ id }) => id === args.id)?.title;
      if (!title) return [gap(`the window of a \`${tool}\` had no title.`)];
      const save = recorder.tape.newName("window");
      const acting = line({ do: tool, ...args });
      acting.step.id = `{{ ${save}.window.id }}`;
      return [{ step: literal({ do: "wait", condition: "window", title, save }) }, acting];
    }
    if (tool === "clipboard_set" && "text" in args) {
      const name = recorder.tape.newName("clipboard");
      const reason = `The text may be meant for a password field, so it is the parameter \`${name}\`.`;
      return [{ step: { do: tool, text: `{{ ${name} }}` }, param: { name, type: "string" }, note: reason }];
    }
    if ("app_env" in args) return [gap(`a \`${tool}\` had variables, which may be secrets.`)];
    if ("transfer_id" in args) return [gap(`a \`${tool}\` named a transfer of its own session.`)];
    return [line({ do: tool, ...args })];
  }
}
