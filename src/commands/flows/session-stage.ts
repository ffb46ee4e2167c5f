import { bounded, pause, scoped } from "../../async/abort.ts";
import { MAX_DIALOGS_PER_STEP } from "../../flows/limits.ts";
import type { Attempt, Stage } from "../../flows/run/context.ts";
import type { Screenshots } from "../../flows/store/screenshots.ts";
import { RdpError } from "../../protocol/errors.ts";
import { type Arguments, DEFAULT_TIMEOUT_MS } from "../../protocol/messages.ts";
import type { SecretMask } from "../../protocol/secrets.ts";
import { isPrivate } from "../../session/control-state.ts";
import type { Session } from "../../session/session.ts";
import type { Call } from "../call.ts";
import { type Dialog, unexpected } from "../steps/dialogs.ts";
import type { Runner } from "../steps/runner.ts";
import type { Step } from "../steps/step.ts";
import type { Hold } from "./hold.ts";
import { locateLocal } from "./local-files.ts";
import { isEarly, remainderOf, sentBy } from "./setbacks.ts";

export interface Surroundings {
  call: Call;
  session: Session;
  hold: Hold;
  screenshots: Screenshots;
  mask: SecretMask;
  /** Whether a secret may be on the screen. It is set before one is typed. */
  showsSecret: { get(): boolean; set(value: boolean): void };
}

/** Between two tries of a step, at the least and at the most. */
const REST_MS = 30;
const POLL_MS = 250;
const RETRY_MS = 500;
const MAX_LOST_LINKS = 5;
const LAST_LOOK_MS = 2000;

/** Plays a flow's commands in a session, through the step runner. */
export class SessionStage implements Stage {
  readonly #around: Surroundings;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  get app(): string {
    const { facts, app } = this.#around.session.target;
    return `${facts.display} ${app?.pid ?? ""}`;
  }

  get dialogs(): number[] {
    return this.#around.hold.dialogs;
  }

  get host(): string {
    return this.#around.session.hostName;
  }

  get isGone(): boolean {
    return this.#around.session.state.name !== "connected";
  }

  locate(path: string): Promise<string> {
    return locateLocal(this.#around.call, path);
  }

  withoutSecrets<T>(data: T): T {
    return this.#around.mask.apply(data);
  }

  /** The mirror's frame as it is, which costs no round trip. */
  async picture(): Promise<string | undefined> {
    const { session, screenshots, showsSecret } = this.#around;
    const frame = session.lastLink?.mirror.latest;
    const isWithheld = isPrivate(session.control.state) || showsSecret.get();
    return frame?.width && !isWithheld ? screenshots.keep(frame) : undefined;
  }

  async lastPicture(): Promise<string | undefined> {
    const { session } = this.#around;
    await bounded(LAST_LOOK_MS, session.closing, (inTime) =>
      session.lookToTheEnd(inTime, ({ mirror }, signal) => mirror.current(signal)),
    ).catch(() => {});
    return this.picture();
  }

  async perform(name: string, args: Arguments, attempt: Attempt): Promise<Arguments> {
    const { showsSecret, hold } = this.#around;
    const isSecret = name === "type" && "secret" in args && !showsSecret.get();
    if (isSecret) showsSecret.set(true);
    // A flow goes on when a transfer is over, not when it has begun.
    const isTransfer = name === "files_upload" || name === "files_download";
    const timeoutMs = isTransfer ? undefined : attempt.timeoutMs;
    const result = await this.#persist(
      { ...(isTransfer && { wait: true }), ...args, do: name },
      { ...attempt, timeoutMs },
    );
    if (!isSecret) return result;
    const look = (await hold.runner()).run({ do: "find", role: "textbox", source: "accessibility" });
    const { matches = [] } = (await look.catch(() => ({}))) as { matches?: { states?: string[] }[] };
    const focused = matches.filter(({ states }) => states?.includes("focused"));
    if (focused.length > 0 && focused.every(({ states }) => states?.includes("password")))
      showsSecret.set(false);
    return result;
  }

  async checkClear(attempt: Attempt): Promise<void> {
    const { hold, session } = this.#around;
    for (let count = 0; session.state.name !== "ended"; count++) {
      const runner = await hold.runner();
      let dialog: Dialog | undefined;
      try {
        dialog = await runner.surprise();
      } catch (cause) {
        if (await hold.outlasts(RdpError.from(cause))) continue;
      }
      if (!dialog) return;
      if (!(await this.#handle(runner, dialog, attempt, count))) throw unexpected(dialog);
    }
  }

  /** Tries a step until it is done. What may have been sent is not sent again. */
  async #persist(first: Step, attempt: Attempt): Promise<Arguments> {
    const { hold, call, session } = this.#around;
    const given = (first.timeout_ms as number | undefined) ?? attempt.timeoutMs;
    const patience = given ?? DEFAULT_TIMEOUT_MS;
    let step: Step = { ...first, timeout_ms: given };
    let deadline = performance.now() + patience;
    let hasSent = false;
    const counts = { dialogs: 0, retries: 0, links: 0 };
    try {
      for (; ; await pause(REST_MS, call.signal)) {
        const runner = await hold.runner();
        const seen = session.lastLink?.mirror.latest;
        let error: RdpError;
        try {
          const result = await this.#try(runner, step, attempt);
          return hasSent ? { ...result, dispatched: true } : result;
        } catch (cause) {
          error = RdpError.from(cause);
        }
        const effect = call.broker.commands.get(step.do)?.effect;
        const sent = sentBy(effect, error);
        hasSent ||= sent === true;
        const failure = error.with({ dispatched: sent || hasSent });
        const rest = remainderOf(step, sent, error, attempt.isRepeatable);
        if (call.signal.aborted || !rest) throw failure;

        const dialog = error.details.dialog as Dialog | undefined;
        const isOver =
          (dialog && (await this.#handle(runner, dialog, attempt, counts.dialogs++))) ||
          ((error.code !== "disconnected" || ++counts.links <= MAX_LOST_LINKS) &&
            (await hold.outlasts(error)));
        if (isOver) {
          if (rest === "nothing") return { dispatched: true };
          [step, deadline] = [rest, performance.now() + patience];
        } else if (!sent && isEarly(step, effect, error) && performance.now() < deadline) {
          if (seen) await session.lastLink?.mirror.stirred(seen, call.signal, POLL_MS);
        } else if (!sent && error.code !== "policy_denied" && counts.retries++ < (attempt.retry ?? 0)) {
          await pause(RETRY_MS, call.signal);
          deadline = performance.now() + patience;
        } else throw failure;
      }
    } catch (cause) {
      throw hasSent && cause instanceof RdpError && !cause.details.dispatched
        ? cause.with({ dispatched: true })
        : cause;
    }
  }

  async #try(runner: Runner, step: Step, attempt: Attempt): Promise<Arguments> {
    const { call } = this.#around;
    const effect = call.broker.commands.get(step.do)?.effect;
    if (effect === "change") attempt.onSending();
    if (!attempt.hasHandlers || (step.do !== "wait" && !step.until)) return runner.run(step, attempt);

    // A dialog may keep what is waited for from coming, and its handler need not sit out the time-out.
    let isWaiting = step.do === "wait";
    const onSending = (): void => {
      attempt.onSending();
      isWaiting = true;
    };
    const cutShort = new AbortController();
    const watch = async (signal: AbortSignal): Promise<void> => {
      while (!cutShort.signal.aborted) {
        await pause(POLL_MS, signal);
        const dialog = isWaiting && (await runner.surprise());
        if (dialog && attempt.handlerFor(dialog)) cutShort.abort(unexpected(dialog));
      }
    };
    return scoped([call.signal], (signal) => {
      watch(signal).catch(() => {});
      return runner.run(step, { onSending, signal: cutShort.signal });
    });
  }

  async #handle(runner: Runner, dialog: Dialog, attempt: Attempt, earlier: number): Promise<boolean> {
    const handler = earlier < MAX_DIALOGS_PER_STEP && attempt.handlerFor(dialog);
    if (!handler) return false;
    runner.accept(dialog.id);
    await handler();
    return true;
  }
}
