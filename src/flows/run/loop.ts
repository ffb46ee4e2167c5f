import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { type ForeachStep, flatten, type Step } from "../format/flow.ts";
import { asText, fill, lookUp, type Reference } from "../format/template.ts";
import { MAX_FAILURES_IN_A_ROW } from "../limits.ts";
import { type Cause, type RowEntry, rowAddress } from "../store/journal.ts";
import { Ledger, type LedgerEntry } from "../store/ledger.ts";
import { type Context, printOf, StepFailure, type Terms } from "./context.ts";
import { type Row, referencesOf, rowsOf } from "./rows.ts";

/** What a loop needs of the run that it is in. */
export interface LoopHost {
  readonly terms: Terms;
  readonly isAppNew: boolean;
  /** How many were left failed or uncertain. */
  rowsLeft: number;
  steps(steps: Step[], context: Context): Promise<void>;
  count(): Promise<void>;
  checkClear(step: Step, at: string, context: Context): Promise<void>;
  blaming<T>(step: Step, at: string, context: Context, job: () => T | Promise<T>): Promise<T>;
}

type Outcome = Omit<RowEntry, "type" | "loop" | "key">;

const UNCERTAIN: Cause = {
  code: "ambiguous",
  message: "Its commit may have been sent, and was not confirmed.",
};

function hasCommit(steps: Step[]): boolean {
  return flatten(steps).some((step) =>
    step.kind === "call" ? hasCommit(step.flow.steps) : step.kind === "command" && step.commit,
  );
}

/** One `foreach`: enters each row that is not entered yet, and none that may be. */
export class Loop {
  readonly #host: LoopHost;
  readonly #step: ForeachStep;
  readonly #at: string;
  readonly #outer: Context;
  /** Where no step says that it commits, any may. */
  readonly #isAnyInputCommit: boolean;
  /** What decides what a row enters. */
  readonly #inputs: Reference[];
  #ledger: Ledger | undefined;
  #failures = 0;
  /** Whether the last recovery has left no app for the next row. */
  #isAppLost = false;

  constructor(host: LoopHost, step: ForeachStep, at: string, outer: Context) {
    this.#host = host;
    this.#step = step;
    this.#at = at;
    this.#outer = outer;
    this.#isAnyInputCommit = !hasCommit(step.steps);
    this.#inputs = referencesOf(step.steps).filter(
      ({ root }) => root === step.as || !["secret", undefined].includes(outer.flow.params[root]?.type),
    );
  }

  async run(): Promise<void> {
    const [host, step, at, outer] = [this.#host, this.#step, this.#at, this.#outer];
    const { journal, stage, dataFolder, ledgerLabel: label } = host.terms;
    const { rows, ledger: loop } = await host.blaming(step, at, outer, () =>
      rowsOf(step, outer.scope, (path) => stage.locate(path)),
    );
    const ledger =
      step.key === undefined ? undefined : { flow: outer.flow.name, loop, label, host: stage.host };
    this.#ledger = ledger && (await Ledger.open(dataFolder, ledger));
    try {
      journal.write({ type: "loop", at, ledger, keys: rows.map(({ key }) => key) });
      for (const row of rows) {
        await host.count();
        await this.#row(row);
      }
    } finally {
      this.#ledger?.close();
    }
  }

  async #row({ key, value }: Row): Promise<void> {
    const { journal, id } = this.#host.terms;
    const at = rowAddress(this.#at, key);
    const scope = new Map(this.#outer.scope).set(this.#step.as, value);
    const context = { ...this.#outer, at: `${at}.`, scope };
    const prints = Object.fromEntries(
      this.#inputs.map((each) => [each.text, printOf(asText(lookUp(each, scope)))]),
    );
    const past = context.isInHandler ? undefined : journal.pastRow(at);
    const entry = this.#ledger?.get(key);

    if (past?.stage === "recovering") return this.#recover(key, past, context);
    if (past?.stage === "closed") {
      if (past.print !== undefined && past.print !== printOf(value)) throw moved(key);
      if (past.state === "failed" || past.state === "uncertain") this.#host.rowsLeft++;
      return;
    }
    if (entry?.state === "done") {
      const changed = Object.keys(prints).find(
        (name) => (entry.prints?.[name] ?? prints[name]) !== prints[name],
      );
      const message = `A row with this key was entered before, with another ${changed}.`;
      if (changed)
        return this.#close(key, { state: "uncertain", error: { code: "already_exists", message } });
      return this.#close(key, { state: entry.run === id ? "done" : "skipped", results: entry.results });
    }
    const goesOn = past !== undefined && (!this.#ledger || (entry?.run === id && !this.#host.isAppNew));
    if (entry?.state === "uncertain" && !goesOn)
      return this.#close(key, { state: "uncertain", error: UNCERTAIN });
    if (!goesOn) this.#note(key, { state: "started", stage: "open" });
    const isCommitted = goesOn && (entry ?? past).state === "uncertain";
    return this.#enter({ key, value }, prints, isCommitted, context);
  }

  async #enter(
    row: Row,
    prints: LedgerEntry["prints"],
    wasCommitted: boolean,
    context: Context,
  ): Promise<void> {
    const [host, step, { key }] = [this.#host, this.#step, row];
    const { id: run, stage, signal } = host.terms;
    const start = performance.now();
    const ending = (): Pick<Outcome, "results" | "elapsed_ms" | "print"> => ({
      results: step.results && stage.withoutSecrets(fill(step.results, context.scope, "") as Arguments),
      elapsed_ms: Math.round(performance.now() - start),
      print: this.#ledger ? undefined : printOf(row.value),
    });
    let isCommitted = wasCommitted;
    const onSending = (isCommit: boolean): void => {
      if (isCommitted || !(isCommit || this.#isAnyInputCommit)) return;
      this.#ledger?.set({ key, state: "uncertain", run, prints });
      this.#note(key, { state: "uncertain", stage: "open", error: UNCERTAIN });
      isCommitted = true;
    };

    if (!isCommitted) this.#ledger?.set({ key, state: "started", run });
    try {
      const inside = { ...context, rows: [...context.rows, { onSending }] };
      await host.steps(step.steps, inside);
      await host.checkClear(step, context.at.slice(0, -1), inside);
    } catch (failure) {
      if (!(failure instanceof StepFailure) || signal.aborted) throw failure;
      const state = isCommitted && !failure.isRejection ? "uncertain" : "failed";
      const { code, message } = stage.withoutSecrets({ code: failure.error.code, message: failure.message });
      const outcome = { state, error: { code, message }, ...ending() } as const;
      const isHopeless = this.#isAppLost && stage.isGone;
      const recovers = step.recover !== undefined && !isHopeless && ++this.#failures < MAX_FAILURES_IN_A_ROW;
      const mayGoOn = !recovers && !failure.isRejection;
      this.#ledger?.set({ key, state, run: mayGoOn ? run : undefined, prints });
      this.#note(key, { ...outcome, stage: recovers ? "recovering" : "open" });
      if (recovers) return this.#recover(key, outcome, context);
      throw failure;
    }
    const done = ending();
    this.#ledger?.set({ key, state: "done", run, prints, results: done.results });
    this.#close(key, { state: "done", ...done });
    [this.#failures, this.#isAppLost] = [0, false];
  }

  async #recover(key: string, outcome: Omit<Outcome, "stage">, context: Context): Promise<void> {
    await this.#host.steps(this.#step.recover ?? [], { ...context, at: `${context.at}recover.` });
    this.#isAppLost = this.#host.terms.stage.isGone;
    this.#close(key, outcome);
  }

  #close(key: string, outcome: Omit<Outcome, "stage">): void {
    if (outcome.state === "failed" || outcome.state === "uncertain") this.#host.rowsLeft++;
    this.#note(key, { ...outcome, stage: "closed" });
  }

  #note(key: string, outcome: Outcome): void {
    this.#host.terms.journal.write({ type: "row", loop: this.#at, key, ...outcome });
  }
}

function moved(key: string): RdpError {
  return new RdpError(
    "flow_invalid",
    `Row ${key} is not what it was when this run entered it.`,
    "Put the rows back as they were. With a `key`, rows may move.",
  );
}
