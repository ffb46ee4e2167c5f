import { onAbort } from "../../async/abort.ts";
import type { Loaded } from "../../flows/format/load.ts";
import { StepFailure, type Terms } from "../../flows/run/context.ts";
import { Interpreter } from "../../flows/run/interpreter.ts";
import { Journal } from "../../flows/store/journal.ts";
import type { RunRecord, RunStore } from "../../flows/store/runs.ts";
import { Screenshots } from "../../flows/store/screenshots.ts";
import { type ErrorBody, RdpError } from "../../protocol/errors.ts";
import { logFault } from "../../protocol/log.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { SecretMask } from "../../protocol/secrets.ts";
import type { Session } from "../../session/session.ts";
import type { Call } from "../call.ts";
import { Deadline } from "../deadline.ts";
import type { Dialog } from "../steps/dialogs.ts";
import { Hold } from "./hold.ts";
import { SessionStage } from "./session-stage.ts";
import { vocabularyOf } from "./vocabulary.ts";

/** What all the runs of one `flow run` or `flow resume` share. */
export interface Plan {
  store: RunStore;
  loaded: Loaded;
  params: Arguments;
  secrets: Map<string, string>;
  decision?: Terms["decision"];
}

/** The reason with which `flow cancel` stops a run. */
export const CANCELLED = new RdpError("timeout", "The run was cancelled.", "`flow run` starts it anew.");

/** Takes one run as far as it goes. What comes of it is in its record. */
export async function carryOut(call: Call, record: RunRecord, plan: Plan): Promise<void> {
  const update = (change: Partial<RunRecord>): void => plan.store.save(Object.assign(record, change));
  const mask = new SecretMask();
  for (const secret of plan.secrets.values()) mask.add(secret);
  let ending: Partial<RunRecord>;
  try {
    call.signal.throwIfAborted();
    update({ state: "running" });
    const session = await sessionOf(call, record);
    update({ session: session.id });
    ending = await play(call, session, record, plan, mask);
  } catch (cause) {
    ending = failure(call, cause, false);
  }
  const isOver = ending.state !== "failed" && ending.state !== "interrupted";
  const { outputs, error } = mask.apply(ending);
  const note = isOver ? await closeOwnSession(call, record) : undefined;
  update({ ...ending, outputs, error, note, ended_at: new Date().toISOString() });
}

async function play(
  call: Call,
  session: Session,
  record: RunRecord,
  { store, loaded, params, decision }: Plan,
  mask: SecretMask,
): Promise<Partial<RunRecord>> {
  const update = (change: Partial<RunRecord>): void => store.save(Object.assign(record, change));
  const hold = new Hold(call, session, loaded.digests, (is) =>
    update({ state: is ? "suspended" : "running" }),
  );
  const screenshots = new Screenshots(store, record.id);
  const showsSecret = {
    get: () => record.hides_screen ?? false,
    set: (is: boolean) => update({ hides_screen: is }),
  };
  const stage = new SessionStage({ call, session, hold, screenshots, mask, showsSecret });
  const journal = await Journal.open(store.journalOf(record.id));
  const interpreter = new Interpreter({
    id: record.id,
    journal,
    stage,
    decision,
    signal: call.signal,
    dataFolder: store.dataFolder,
    ledgerLabel: record.ledger,
    vocabulary: vocabularyOf(call.broker.commands.values()),
  });
  const { id: run, flow, file } = record;
  session.trail.note({ type: "run", run, state: "running", flow, file, digests: loaded.digests });
  let ending: Partial<RunRecord>;
  try {
    // Whoever gives a decision has looked at the screen.
    const runner = await hold.take(decision ? hold.dialogs : (journal.lastStep?.dialogs ?? []));
    // The dialog that stopped the run is no more welcome for having stayed.
    if (record.dialog !== undefined && !decision) runner.doubt(record.dialog);
    const outputs = await interpreter.run(loaded.flow, params);
    ending =
      interpreter.rowsLeft > 0 ? { outputs, ...incomplete(interpreter) } : { outputs, state: "completed" };
  } catch (cause) {
    ending = failure(call, cause, interpreter.hasSent);
  }
  journal.close();
  session.trail.note({ type: "run", run, state: ending.state, error: ending.error?.code });
  const screenshot = await stage.lastPicture();
  await Promise.all([hold.release(), screenshots.written()]);
  return { ...ending, screenshot };
}

function incomplete({ rowsLeft, hasSent }: Interpreter): Partial<RunRecord> {
  const error: ErrorBody = {
    code: "assertion_failed",
    message: `The flow has reached its end, but ${rowsLeft === 1 ? "1 row is" : `${rowsLeft} rows are`} failed or uncertain.`,
    hint: "details.rows_left says why. Look up any uncertain row in the app, and tell `flow decide`. Then `flow run` enters what is left.",
    details: { reason: "rows_left", dispatched: hasSent },
  };
  return { state: "incomplete", error };
}

function failure({ signal }: Call, cause: unknown, hasSent: boolean): Partial<RunRecord> {
  const step = cause instanceof StepFailure ? cause.step : undefined;
  const error = cause instanceof StepFailure ? cause.error : RdpError.from(cause);
  if (error.code === "internal") logFault("a flow", error.cause ?? error);
  const { screenshot: _, rejected: __, ...rest } = error.details;
  const details = { ...rest, dispatched: hasSent, failed_step: step };
  if (signal.aborted) {
    const { code, message } = RdpError.from(signal.reason);
    if (signal.reason === CANCELLED)
      return { state: "cancelled", error: { code, message, hint: CANCELLED.hint, details } };
    return {
      state: "interrupted",
      error: { code, message, hint: "`flow resume` goes on with it.", details },
    };
  }
  const dialog = (error.details.dialog as Dialog | undefined)?.id;
  const body: ErrorBody = {
    code: step && error.code === "usage" ? "flow_invalid" : error.code,
    message: step
      ? `${step.file}:${step.line}: step ${step.at} (${step.do}): ${error.message}`
      : error.message,
    hint: suggestionOf(error) ?? error.hint,
    details,
  };
  return { state: "failed", error: body, ...(dialog !== undefined && { dialog }) };
}

function suggestionOf({ details }: RdpError): string | undefined {
  const [nearest] = (details.nearest ?? []) as { name: string; role: string }[];
  if (!nearest) return undefined;
  const selector = `name: ${JSON.stringify(nearest.name)}, role: ${nearest.role}`;
  return `If the step means { ${selector} }, write that and use \`flow resume\`. details.nearest has more.`;
}

async function sessionOf(call: Call, { session, profile }: RunRecord): Promise<Session> {
  const { sessions } = call.broker;
  if (profile === undefined || sessions.find(session)) return sessions.get(session ?? "");
  return sessions.get(String((await execute(call, call.signal, "connect", { profile })).session));
}

/** Says why the session that a run has opened is still there, if it is. It is never forced, as it may hold work. */
export async function closeOwnSession(
  call: Call,
  { session, profile }: RunRecord,
): Promise<string | undefined> {
  if (profile === undefined || !call.broker.sessions.find(session)) return undefined;
  return execute(call, undefined, "disconnect", { session }).then(
    () => undefined,
    (error) => `The session ${session} is still open. ${RdpError.from(error).message}`,
  );
}

async function execute(
  call: Call,
  signal: AbortSignal | undefined,
  name: string,
  args: Arguments,
): Promise<Arguments> {
  const deadline = new Deadline();
  const stop = signal && onAbort(signal, () => deadline.abort(signal.reason));
  const own: Call = {
    ...call,
    signal: deadline.signal,
    limit: (ms) => deadline.start(ms),
    untimed: (job) => deadline.suspend(job),
    ask: (question) => deadline.suspend(() => call.ask(question)),
  };
  try {
    return (await call.broker.commands.get(name)?.execute(own, args)) ?? {};
  } finally {
    stop?.();
    deadline.stop();
  }
}
