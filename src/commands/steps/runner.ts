import { abortable, bounded, onAbort, pause } from "../../async/abort.ts";
import type { Layout } from "../../desktop/desktop.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import type { Frame } from "../../screen/frame.ts";
import { type Scene, sceneOf, startLook } from "../../screen/scene.ts";
import { restBriefly } from "../../screen/settle.ts";
import { fitted, wholeScreenLike } from "../../screen/view.ts";
import type { Approach, Run } from "../../session/admission.ts";
import { checkSince, type Moment, type Observation } from "../../session/observations.ts";
import type { Session } from "../../session/session.ts";
import type { Link } from "../../session/target.ts";
import type { Call } from "../call.ts";
import { Deadline } from "../deadline.ts";
import { showImage } from "../image.ts";
import type { Match } from "../waiting.ts";
import { Course, type Deed } from "./course.ts";
import { type Dialog, unexpected } from "./dialogs.ts";
import { commandOf, type Step } from "./step.ts";

export interface Terms {
  /** What a batch cites. Without it, the run starts from the screen as it is, in screen pixels. */
  cited?: Observation;
  allowChanged?: boolean;
  /** The SHA-256 of each file of a flow, by which a policy knows it. */
  flowDigests?: string[];
}

export interface StepOptions {
  /** Called just before the step's first input goes. If it throws, nothing does. */
  onSending?(): void;
  /** Stops this step alone. */
  signal?: AbortSignal;
}

/** A browser takes a click long before its page has, so only the pixels can tell. Most clicks change some. */
const UNCHANGED_MS = 300;
/** The whole result follows its first pixels within a few frames. Time on the link counts towards this. */
const REACTION_MS = 50;
const LAST_CHECK_MS = 5000;
const NAMING = ["name", "ref", "role", "row", "column", "image", "path"];

/** Runs the steps of a batch or a flow, each as the command that it is, through the same gate. */
export class Runner implements Run {
  readonly flowDigests: string[] | undefined;
  readonly #call: Call;
  readonly #session: Session;
  readonly #basis: Observation;
  readonly #course: Course;
  readonly #over = new AbortController();
  /** Good for the first step only. */
  #citation: Arguments | undefined;
  #current: { step: Step; options: StepOptions; approach?: Approach; hasSent: boolean } | undefined;
  /** The last input: the screen and the windows' turnover before it, and how long the app took to acknowledge it. */
  #last: { frame: Frame; turnover?: number; sentAt: number; taken: Promise<number> } | undefined;
  /** Resolves to whether no window has come or gone since the last input, so that an early look is good. */
  #isSteady = Promise.resolve(true);

  /** Other agents' input gets `busy` meanwhile. After a takeover or a new link, no more input goes until it is entered again. */
  static async during<T>(
    call: Call,
    session: Session,
    terms: Terms,
    job: (runner: Runner) => Promise<T>,
  ): Promise<T> {
    const { gate } = session;
    gate.checkFree(undefined);
    if (terms.flowDigests) session.policy.checkFlow(terms.flowDigests);
    const basis =
      terms.cited ??
      (await gate.asAgent(call.signal, (allowed) =>
        session.look(allowed, async (link, signal) => {
          const look = async (): Promise<Scene> => {
            const [scene, windows = []] = await Promise.all([
              sceneOf(link, signal),
              link.desktop.windows?.list(),
            ]);
            return { ...scene, windows };
          };
          return gate.observe(link, look, ({ frame }) => wholeScreenLike(frame, undefined));
        }),
      ));
    const runner = new Runner(call, session, basis, terms);
    return gate.reserve(runner, call.signal, () => job(runner)).finally(() => runner.#over.abort());
  }

  private constructor(call: Call, session: Session, basis: Observation, terms: Terms) {
    this.flowDigests = terms.flowDigests;
    this.#call = call;
    this.#session = session;
    this.#basis = basis;
    this.#course = new Course(basis.scene);
    this.#citation = terms.cited && { observation: basis.token, allow_changed: terms.allowChanged };
  }

  /** Throws what the step would, if that does not depend on the screen. */
  async validate(step: Step): Promise<void> {
    const { do: _, ...args } = step;
    const command = commandOf(step, this.#call.broker.commands);
    await command.validate({ ...this.#call, run: this }, { ...args, session: this.#session.id });
  }

  /** Resolves to the data of the step's reply. */
  async run(step: Step, options: StepOptions = {}): Promise<Record<string, unknown>> {
    const { do: _, ...args } = step;
    const outer = this.#call;
    const command = commandOf(step, outer.broker.commands);
    const isInput = command.effect === "input";
    const citation = isInput && this.#citation;
    const deadline = new Deadline();
    const causes = [outer.signal, options.signal ?? []].flat();
    const stops = causes.map((cause) => onAbort(cause, () => deadline.abort(cause.reason)));
    const current = { step, options, hasSent: false };
    [this.#citation, this.#current] = [undefined, current];
    this.#course.named = [step.window, step.within].filter((name) => typeof name === "string");
    this.#course.looks =
      (step.name ?? step.image ?? (step.do === "click" ? step.text : undefined)) !== undefined;
    try {
      // A step that only looks would not notice a takeover.
      const data = await this.#session.gate.asAgent(deadline.signal, (signal) => {
        signal.throwIfAborted();
        const call: Call = {
          ...outer,
          run: this,
          signal: isInput ? deadline.signal : signal,
          limit: (ms) => deadline.start(ms),
          untimed: (job) => deadline.suspend(() => outer.untimed(job)),
          progress() {},
        };
        return command.execute(call, { ...args, ...citation, session: this.#session.id });
      });
      this.#learn(command.name, step, data);
      return data;
    } catch (cause) {
      const error = RdpError.from(cause);
      // A target is often missing, covered or late because a dialog is in the way.
      const mayBeBlocked = ["not_found", "not_delivered", "timeout"].includes(error.code);
      const dialog =
        mayBeBlocked && !outer.signal.aborted ? await this.surprise().catch(() => {}) : undefined;
      const { dispatched = current.hasSent } = error.details;
      if (!dialog) throw isInput ? error.with({ dispatched }) : error;
      const refusal = await this.#refusal(dialog);
      throw dispatched ? error.with({ ...refusal.details, reason: error.details.reason }) : refusal;
    } finally {
      for (const stop of stops) stop();
      deadline.stop();
    }
  }

  /** Makes a dialog that `run` has reported one that is expected. */
  accept(id: Dialog["id"]): void {
    this.#course.accept(id);
  }

  /** Makes a window that was there from the start one that is not expected. */
  doubt(id: Dialog["id"]): void {
    this.#course.doubt(id);
  }

  /** A dialog that has come unexpected since the last step, if the app has taken that in good time. */
  surprise(): Promise<Dialog | undefined> {
    return bounded(LAST_CHECK_MS, this.#call.signal, (inTime) =>
      this.#session.look(inTime, async (link, signal) => {
        await this.#settle(link, signal);
        return this.#inspect(link, { kind: "window", points: [], ...startLook(link, signal) }, signal);
      }),
    );
  }

  async ready(link: Link, now: Moment, signal: AbortSignal): Promise<Observation> {
    checkSince({ ...this.#basis.moment, used: now.used }, now);
    await this.#settle(link, signal);
    // A control is looked for before the check, so the window that holds it must be there by then.
    if (NAMING.some((flag) => this.#current?.step[flag] !== undefined)) {
      await this.#isSteady;
      this.#isSteady = Promise.resolve(true);
    }
    return this.#basis;
  }

  async check(link: Link, approach: Approach, signal: AbortSignal): Promise<Layout> {
    if (this.#current) this.#current.approach = approach;
    const dialog = await this.#inspect(link, approach, signal);
    if (dialog) throw await this.#refusal(dialog);
    return this.#course.layout;
  }

  sending({ desktop, mirror }: Link): void {
    const current = this.#current;
    if (!current) return;
    if (!current.hasSent) {
      current.options.onSending?.();
      current.hasSent = true;
      const { step, approach } = current;
      const isPlain = approach?.kind === "text" && !/[\t\r\n]/.test(String(step.text));
      const deed: Deed = isPlain ? { kind: "text" } : { kind: "other", points: approach?.points ?? [] };
      this.#course.sent(deed, approach?.kind === "text" ? String(step.text ?? "") : "");
    }
    const [sentAt, { layout }] = [performance.now(), this.#course];
    const elapsed = (): number => performance.now() - sentAt;
    // Asked right behind the input, the app's answer shares its round trip.
    const taken = Promise.resolve()
      .then(() => desktop.acknowledge(this.#over.signal, layout))
      .then(elapsed, elapsed);
    this.#last = { frame: mirror.latest, turnover: desktop.windows?.turnover, sentAt, taken };
  }

  /** Resolves when it is time to look. */
  async #settle(link: Link, signal: AbortSignal): Promise<void> {
    const { desktop, mirror } = link;
    if (!this.#last) return;
    const { frame, turnover, sentAt, taken } = this.#last;
    const roundTripMs = await abortable(taken, signal);
    this.#last = undefined;
    if (desktop.windows && this.#course.last.kind !== "other") return;
    await mirror.stirred(frame, signal, Math.max(0, sentAt + UNCHANGED_MS - performance.now()));
    if (!desktop.windows) return restBriefly(link, signal);
    if (roundTripMs < REACTION_MS) await pause(REACTION_MS - roundTripMs, signal);
    // Qt answers when it has read a click, and handles it next. A second answer comes after that, while we look.
    // A window that was asked for before that look may be on the screen only a round trip after it.
    const isSteady = (): boolean => desktop.windows?.turnover === turnover;
    this.#isSteady = desktop.acknowledge(signal, this.#course.layout).then(isSteady, isSteady);
  }

  async #inspect(link: Link, approach: Approach, signal: AbortSignal): Promise<Dialog | undefined> {
    const isSteady = await this.#isSteady;
    this.#isSteady = Promise.resolve(true);
    const sight = { session: this.#session, link, caller: this.#call.caller, signal };
    return this.#course.check(sight, isSteady ? approach : { ...approach, ...startLook(link, signal) });
  }

  /** What a step has asked for or waited for is no surprise. */
  #learn(name: string, step: Step, data: Record<string, unknown>): void {
    const { window, found, matched, windows } = data as Partial<Match> & { windows?: unknown[] };
    if (matched === "window" && window) this.accept(window.id);
    if (matched && found?.text) this.#course.awaited(found.text);
    if (name === "windows focus") this.accept(Number(step.id));
    if (name === "linux apps start" || name === "linux apps restart")
      for (const id of windows ?? []) this.accept(Number(id));
  }

  async #refusal(dialog: Dialog): Promise<RdpError> {
    const [call, session] = [this.#call, this.#session];
    const observation = await session.look(call.signal, (link, signal) =>
      session.gate.observe(
        link,
        () => sceneOf(link, signal),
        ({ frame }) => fitted(wholeScreenLike(frame, this.#basis.view), call.limits?.maxImageSide),
      ),
    );
    const screenshot = await showImage(call, session, observation, { inline: call.limits !== undefined });
    return unexpected(dialog).with({ screenshot });
  }
}
