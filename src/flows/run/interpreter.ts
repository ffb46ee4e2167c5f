import { setImmediate as nextTurn } from "node:timers/promises";
import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { type CommandStep, comparison, type Flow, type Step } from "../format/flow.ts";
import { bindParams } from "../format/params.ts";
import { asText, fill, type Scope } from "../format/template.ts";
import { MAX_RUN_STEPS } from "../limits.ts";
import type { StepEntry } from "../store/journal.ts";
import { argumentsOf } from "./arguments.ts";
import { disproof } from "./compare.ts";
import { type Attempt, type Context, type Dialog, printOf, StepFailure, type Terms } from "./context.ts";
import { Loop, type LoopHost } from "./loop.ts";

const IF_WAIT_MS = 1000;
/** Of a result that no later step uses. */
const MAX_STORED_RESULT = 4096;
/** Each leaves a control as it is asked to, however it finds it. */
const REPEATABLE = ["set_value", "select", "check", "move", "windows_focus", "windows_move", "clipboard_set"];
const CAN_BE_ABSENT = ["window", "text", "element"];

/** Goes through a flow. What its journal has as done is taken from there, so a resumed run needs nothing else. */
export class Interpreter implements LoopHost {
  readonly terms: Terms;
  rowsLeft = 0;
  hasSent = false;
  /** Whether the app is another than the one that the run left. */
  readonly isAppNew: boolean;
  #decision: Terms["decision"];
  #count = 0;

  constructor(terms: Terms) {
    this.terms = terms;
    this.#decision = terms.decision;
    this.isAppNew = (terms.journal.lastStep?.app ?? terms.stage.app) !== terms.stage.app;
  }

  /** Resolves to the flow's outputs. */
  async run(flow: Flow, params: Arguments): Promise<Arguments> {
    const context = enter(flow, params, { at: "", timeoutMs: undefined, handlers: [], rows: [] });
    await this.steps(flow.steps, context);
    await this.checkClear(flow.steps.at(-1) as Step, `${flow.steps.length}`, context);
    return fill(flow.outputs, context.scope, "") as Arguments;
  }

  async steps(steps: Step[], context: Context): Promise<void> {
    for (const [index, step] of steps.entries()) {
      await this.count();
      await this.#step(step, `${context.at}${index + 1}`, context);
    }
  }

  async count(): Promise<void> {
    // Steps that only compare would otherwise keep the broker from everything else.
    if (++this.#count % 100 === 0) await nextTurn();
    this.terms.signal.throwIfAborted();
    if (this.#count > MAX_RUN_STEPS)
      throw new RdpError("limit_exceeded", `A run has up to ${MAX_RUN_STEPS} steps.`, "Split the work.");
  }

  /** What the last input has opened would otherwise go unseen, or be blamed on the next row. */
  checkClear(step: Step, at: string, context: Context): Promise<void> {
    return this.blaming(step, at, context, () =>
      this.terms.stage.checkClear(this.#attempt(`${at}.end`, context)),
    );
  }

  async blaming<T>(step: Step, at: string, { flow }: Context, job: () => T | Promise<T>): Promise<T> {
    try {
      return await job();
    } catch (cause) {
      if (cause instanceof StepFailure) throw cause;
      const error = RdpError.from(cause);
      const dispatched = error.details.dispatched ?? false;
      const where = { at, do: step.do, file: flow.file, line: step.line, dispatched };
      throw new StepFailure(error, where, error.details.rejected === true);
    }
  }

  async #step(step: Step, at: string, context: Context): Promise<void> {
    const { scope } = context;
    if (step.kind === "foreach") return new Loop(this, step, at, context).run();
    if (step.kind === "call") {
      const params = await this.blaming(step, at, context, () =>
        bindParams(step.flow, fill(step.args, scope) as Arguments),
      );
      const inner = enter(step.flow, params, { ...context, at: `${at}.` });
      await this.steps(step.flow.steps, inner);
      if (step.save) scope.set(step.save, fill(step.flow.outputs, inner.scope, ""));
      return;
    }
    const args = await this.blaming(step, at, context, () =>
      argumentsOf(step, context, this.terms.vocabulary),
    );
    const result = await this.#once(step, at, args, context);
    if (step.kind === "command" && step.save) scope.set(step.save, result);
    if (step.kind === "if") {
      const [branch, steps] = result.holds ? ["then", step.whenTrue] : ["else", step.whenFalse];
      await this.steps(steps, { ...context, at: `${at}.${branch}.` });
    }
  }

  /** Takes a step unless it has been taken, and writes down what came of it. */
  async #once(step: Step, at: string, args: Arguments, context: Context): Promise<Arguments> {
    const { journal, stage } = this.terms;
    const { timeout_ms: _, ...meaning } = args;
    const start = performance.now();
    const entry: Omit<StepEntry, "state"> = {
      type: "step",
      at,
      do: step.do,
      line: step.line,
      print: printOf([step.do, meaning]),
      app: stage.app,
      dialogs: stage.dialogs,
      sent: false,
      started_at: new Date().toISOString(),
    };
    const end = async (outcome: Pick<StepEntry, "state" | "result" | "error">): Promise<void> => {
      this.hasSent ||= entry.sent && outcome.state !== "failed";
      const elapsed_ms = Math.round(performance.now() - start);
      const { app, dialogs } = stage;
      journal.write({ ...entry, app, dialogs, elapsed_ms, ...outcome, screenshot: await stage.picture() });
    };

    const { commit = false, retry, save } = step as Partial<CommandStep>;
    const isRepeatable = REPEATABLE.includes(step.do) && !commit;
    const past = context.isInHandler ? undefined : journal.pastStep(at);
    if (past?.sent && past.state !== "failed") this.hasSent = true;
    if (past?.state === "done") return this.#recalled(past, entry.print);
    if (past && past.state !== "failed" && !isRepeatable && this.#decide(past) === "done") {
      entry.sent = true;
      await end({ state: "done", result: { decided: true } });
      return {};
    }

    const onSending = (): void => {
      if (entry.sent) return;
      for (const row of context.rows) row.onSending(commit);
      journal.write({ ...entry, sent: true, state: "sending" });
      entry.sent = true;
    };
    const attempt = { ...this.#attempt(at, context), onSending, retry, isRepeatable };
    let result: Arguments;
    try {
      result = await this.blaming(step, at, context, () => this.#take(step, args, attempt, context.scope));
    } catch (cause) {
      const { error, step: failed } = cause as StepFailure;
      // What a handler's step has sent says nothing of this one.
      const isUncertain = entry.sent && (failed.at !== at || failed.dispatched !== false);
      const { code, message } = error;
      await end({
        state: isUncertain ? "uncertain" : "failed",
        error: stage.withoutSecrets({ code, message }),
      });
      throw cause;
    }
    result = stage.withoutSecrets(result);
    const isKept = save || JSON.stringify(result).length <= MAX_STORED_RESULT;
    await end({ state: "done", result: isKept ? result : { too_large: true } });
    return result;
  }

  #recalled({ at, print, sent, result = {} }: StepEntry, now: string): Arguments {
    if (print !== now) {
      throw new RdpError(
        "flow_invalid",
        `Step ${at} is not what it was when this run took it.`,
        "Change only the failed step and later ones, or start anew with `flow run`.",
      );
    }
    if (sent && this.isAppNew) {
      throw new RdpError(
        "app_failed",
        `The app has been started anew, so what step ${at} did in it may be gone.`,
        "Start anew with `flow run`, which leaves finished rows alone.",
      );
    }
    return result;
  }

  #decide({ at, do: name }: StepEntry): "done" | "repeat" {
    const decision = this.#decision;
    this.#decision = undefined;
    if (decision) return decision;
    throw new RdpError(
      "ambiguous",
      `Step ${at} (${name}) may have been sent, wholly or in part, before the run stopped.`,
      "Look at the app. Then use `flow resume --uncertain done` to go on after it, or `flow resume --uncertain repeat`.",
      { reason: "uncertain_step" },
    );
  }

  async #take(step: Step, args: Arguments, attempt: Attempt, scope: Scope): Promise<Arguments> {
    const { stage } = this.terms;
    if (step.kind === "command") return stage.perform(step.do, args, attempt);
    if (step.kind === "fail") {
      const { message, rejected } = args;
      throw new RdpError("assertion_failed", String(message), "The flow stops here by a `fail` step.", {
        rejected,
      });
    }
    const compare = (): string | undefined => disproof(comparison.parse(args));
    if (step.kind === "if")
      return { holds: "value" in args ? !compare() : await this.#holds(args, step.waitMs, attempt) };

    const failed = (why: string, details = {}): RdpError => {
      const message =
        step.kind === "assert" && step.message ? `${asText(fill(step.message, scope, ""))} ` : "";
      return new RdpError("assertion_failed", message + why, "See the step's screenshot.", details);
    };
    const why = "value" in args ? compare() : undefined;
    if (why) throw failed(why);
    if ("value" in args) return {};
    return stage.perform("wait", args, attempt).catch((error) => {
      throw this.#isTimeUp(error) ? failed(error.message, error.details) : error;
    });
  }

  async #holds(condition: Arguments, waitMs = IF_WAIT_MS, attempt: Attempt): Promise<boolean> {
    const { stage } = this.terms;
    const { timeout_ms, ...wanted } = condition;
    const hasOpposite = CAN_BE_ABSENT.includes(String(wanted.condition)) && Object.keys(wanted).length > 1;
    try {
      if (waitMs > 0 || !hasOpposite)
        return Boolean(await stage.perform("wait", { ...wanted, timeout_ms: waitMs || 1 }, attempt));
    } catch (error) {
      if (!this.#isTimeUp(error)) throw error;
    }
    if (!hasOpposite) return false;
    // One look can take longer than that wait, and a slow link must not choose the branch.
    const any = [wanted, { ...wanted, absent: !wanted.absent }];
    return (await stage.perform("wait", { any, timeout_ms }, attempt)).index === 0;
  }

  #isTimeUp(error: unknown): boolean {
    return error instanceof RdpError && error.code === "timeout" && !this.terms.signal.aborted;
  }

  #attempt(at: string, context: Context): Attempt {
    const handlerFor = (dialog: Dialog): (() => Promise<void>) | undefined => {
      const found = context.handlers.find(({ handler, scope }) =>
        (["title", "text"] as const).every((part) =>
          fold(dialog[part]).includes(fold(asText(fill(handler[part], scope)))),
        ),
      );
      if (!found) return undefined;
      return () =>
        this.steps(found.handler.steps, {
          ...context,
          flow: found.flow,
          at: `${at}.dialog.`,
          scope: new Map(found.scope).set("dialog", { title: dialog.title, text: dialog.text }),
          handlers: context.handlers.filter((other) => other !== found),
          isInHandler: true,
        });
    };
    return {
      timeoutMs: context.timeoutMs,
      onSending() {},
      hasHandlers: context.handlers.length > 0,
      handlerFor,
    };
  }
}

const fold = (text: string): string => text.normalize().toLowerCase().replaceAll(/\s+/g, " ");

function enter(flow: Flow, params: Arguments, outer: Omit<Context, "flow" | "scope">): Context {
  const scope = new Map(Object.entries(params));
  const handlers = [...flow.dialogs.map((handler) => ({ handler, flow, scope })), ...outer.handlers];
  return { ...outer, flow, scope, handlers, timeoutMs: flow.stepTimeoutMs ?? outer.timeoutMs };
}
