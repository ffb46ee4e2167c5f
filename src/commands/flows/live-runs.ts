import { setMaxListeners } from "node:events";
import { abortable, onAbort, pause } from "../../async/abort.ts";
import { Queue } from "../../async/queue.ts";
import { Slots } from "../../async/slots.ts";
import { runsAsJunit } from "../../flows/junit.ts";
import { isLocked, takeLock } from "../../flows/store/lock.ts";
import { LIVE_STATES, noSuchRun, type RunRecord, RunStore } from "../../flows/store/runs.ts";
import { dataFolder } from "../../protocol/caller-paths.ts";
import { RdpError } from "../../protocol/errors.ts";
import { type AgentLimits, TOOL_GROUPS, type ToolGroup } from "../../protocol/limits.ts";
import { logFault } from "../../protocol/log.ts";
import type { Question } from "../../protocol/messages.ts";
import type { Call } from "../call.ts";
import { CANCELLED, carryOut, type Plan } from "./carry-out.ts";
import { writeReport } from "./local-files.ts";

export const DEFAULT_PARALLEL = 4;
const POLL_MS = 200;

/** The runs that this broker is at, by id. */
const live = new Map<string, { stop: AbortController; over: Promise<unknown> }>();

export const hasLiveRuns = (): boolean => live.size > 0;

export const isLive = ({ state }: RunRecord): boolean => LIVE_STATES.some((each) => each === state);

export function storeOf({ caller }: Call): RunStore {
  return new RunStore(dataFolder(caller));
}

/** A run as it stands. A pinned agent is told of no other session's. */
export function recordOf(call: Call, id: string): RunRecord {
  const store = storeOf(call);
  const isLeft = (record: RunRecord): boolean =>
    isLive(record) && !live.has(id) && !isLocked(store.lockOf(id));
  let record = store.read(id);
  const pin = call.limits?.session;
  if (pin !== undefined && record.session !== pin) throw noSuchRun(id);
  if (!isLeft(record)) return record;
  // Another broker may have finished it between the two looks.
  record = store.read(id);
  if (!isLeft(record)) return record;
  const message = "The broker ended in the middle of the run.";
  const error = {
    code: "disconnected",
    message,
    hint: "`flow resume` goes on with it.",
    details: {},
  } as const;
  return { ...record, state: "interrupted", error };
}

/** The runs that one stands for: one for each of its profiles, or itself. */
export function membersOf(call: Call, record: RunRecord): RunRecord[] {
  return record.members?.map((id) => recordOf(call, id)) ?? [record];
}

/** Only the broker that has a session may change its runs and its recording. */
export function checkBroker(call: Call, what: string, broker: string): void {
  if (broker === call.broker.runtimeFolder) return;
  throw new RdpError(
    "usage",
    `${what} belongs to another broker.`,
    `Give the same command with RDPCLI_RUNTIME_DIR=${broker}.`,
  );
}

/** A run that is to be changed. */
export function ownRecordOf(call: Call, id: string): RunRecord {
  const record = recordOf(call, id);
  checkBroker(call, `The run ${id}`, record.broker);
  return record;
}

export function checkIdle(record: RunRecord): void {
  if (isLive(record) || live.has(record.id)) throw underWay(record);
}

function underWay({ id, state }: RunRecord): RdpError {
  return new RdpError(
    "busy",
    `The run ${id} is under way.`,
    state === "suspended" ? "It goes on when control is handed back." : "`flow status --wait` waits for it.",
  );
}

export async function ended(runs: RunRecord[]): Promise<void> {
  await Promise.all(runs.map(({ id }) => live.get(id)?.over));
}

/** Waits for a run, whichever broker is at it. */
export async function awaitEnd(call: Call, record: RunRecord): Promise<void> {
  await abortable(ended([record, ...membersOf(call, record)]), call.signal);
  while (membersOf(call, recordOf(call, record.id)).some(isLive)) await pause(POLL_MS, call.signal);
}

export function stop(runs: RunRecord[]): void {
  for (const { id } of runs) live.get(id)?.stop.abort(CANCELLED);
}

async function writeJunit(call: Call, whole: RunRecord): Promise<void> {
  if (whole.junit === undefined) return;
  const text = await runsAsJunit(storeOf(call), membersOf(call, recordOf(call, whole.id)));
  await writeReport({ ...call, limits: undefined }, whole.junit, text, true);
}

/** The operator has vouched for a pack's steps, but not for what an agent may have written over them since. */
function limitsFor({ limits }: Call, { loaded }: Plan): AgentLimits | undefined {
  if (!limits || !loaded.digests.every((digest) => limits.packDigests?.includes(digest))) return limits;
  return { ...limits, groups: Object.keys(TOOL_GROUPS) as ToolGroup[] };
}

/** Starts some of the runs of `whole`, and resolves when they have ended. If `isDetached`, they outlive the call. */
export function launch(
  call: Call,
  whole: RunRecord,
  runs: RunRecord[],
  plan: Plan & { isDetached: boolean; environment: string | null },
): Promise<void> {
  for (const record of runs) checkIdle({ ...record, state: "failed" });
  const questions = new Queue();
  const ask = async (question: Question): Promise<string | null> => {
    if (question.variable) return plan.secrets.get(question.variable) ?? null;
    if (question.wantsEnvironment) return plan.environment;
    return plan.isDetached ? null : questions.run(() => call.ask(question));
  };
  using undo = new DisposableStack();
  const queued = runs.map((record) => {
    const unlock = takeLock(plan.store.lockOf(record.id));
    if (!unlock) throw underWay(record);
    undo.defer(unlock);
    const anew = { error: undefined, ended_at: undefined, screenshot: undefined };
    plan.store.save(Object.assign(record, { ...anew, state: "queued" }));
    return { record, unlock };
  });
  undo.move();

  const slots = new Slots(whole.parallel ?? DEFAULT_PARALLEL);
  const carry = async (record: RunRecord, stopping: AbortController): Promise<void> => {
    const { signal } = stopping;
    const forget = plan.isDetached
      ? undefined
      : onAbort(call.signal, () => stopping.abort(call.signal.reason));
    const giveBack = await slots.take(1, signal).catch(() => undefined);
    const own: Call = {
      ...call,
      limits: limitsFor(call, plan),
      signal,
      ask,
      limit() {},
      untimed: (job) => job(),
      progress() {},
      attach() {},
    };
    await carryOut(own, record, plan).finally(() => [forget?.(), giveBack?.()]);
  };
  setMaxListeners(0, call.signal);
  const started = queued.map(({ record, unlock }) => {
    const stopping = new AbortController();
    return { id: record.id, stopping, carried: carry(record, stopping).finally(unlock) };
  });
  const all = Promise.allSettled(started.map(({ carried }) => carried)).then(async (ends) => {
    for (const end of ends) if (end.status === "rejected") throw end.reason;
    await writeJunit(call, whole);
  });
  for (const { id, stopping, carried } of started) {
    const over = (runs.length === 1 ? all : carried).catch(() => {}).finally(() => live.delete(id));
    live.set(id, { stop: stopping, over });
  }
  if (runs.length > 1) {
    const over = all.catch(() => {}).finally(() => live.delete(whole.id));
    live.set(whole.id, { stop: new AbortController(), over });
  }
  if (plan.isDetached) all.catch((error) => logFault("a detached flow", error));
  return ended([whole, ...runs]).then(() => (plan.isDetached ? undefined : all));
}
