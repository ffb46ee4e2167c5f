import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import type { StepEntry } from "../../flows/store/journal.ts";
import { RUN_STATES, type RunRecord, type RunState } from "../../flows/store/runs.ts";
import { summarise } from "../../flows/store/summary.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Call } from "../call.ts";
import { isLive, membersOf, storeOf } from "./live-runs.ts";

const MAX_LISTED = 100;
/** A model pays for each line of a reply. */
const LISTED_FOR_AGENTS = 10;

const cause = z.object({ code: z.string(), message: z.string() });

const step = z.object({
  step: z.string().describe("Its place in the run"),
  do: z.string(),
  line: z.int(),
  state: z.enum(["done", "failed", "uncertain", "running"]),
  started_at: z.string(),
  elapsed_ms: z.int().optional(),
  result: z.looseObject({}).optional(),
  error: cause.optional(),
  screenshot: z.string().nullable(),
});

export const runBrief = z.object({
  run: z.string(),
  flow: z.string().describe("Its name"),
  state: z.enum(RUN_STATES),
  session: z.string().optional(),
  profile: z.string().optional(),
  started_at: z.string(),
  ended_at: z.string().optional(),
});

const oneRun = runBrief.extend({
  outputs: z.looseObject({}).optional(),
  error: cause.extend({ hint: z.string(), details: z.looseObject({}) }).optional(),
  note: z.string().optional().describe("Why a session that the run opened is still open"),
  screenshot: z.string().nullable().describe("The screen as the run left it"),
  steps_total: z.int(),
  rows: z
    .object({ done: z.int(), skipped: z.int(), failed: z.int(), uncertain: z.int(), pending: z.int() })
    .optional()
    .describe("How many rows there are of each kind. An earlier run has entered the `skipped` ones"),
  rows_left: z
    .array(z.object({ key: z.string(), state: z.enum(["failed", "uncertain"]), error: cause.optional() }))
    .optional()
    .describe(`The first ${MAX_LISTED} that are failed or uncertain`),
});

export const runReport = oneRun.extend({
  steps: z.array(step).describe(`The last ${MAX_LISTED}, or over MCP ${LISTED_FOR_AGENTS}`),
  runs: z.array(oneRun).optional().describe("With several profiles: the run of each"),
});

type Report = z.input<typeof runReport>;

/** That of several runs is the first of these that one of them has. */
const PRECEDENCE: RunState[] = [
  "running",
  "suspended",
  "queued",
  "failed",
  "interrupted",
  "cancelled",
  "incomplete",
];

export function briefOf(call: Call, record: RunRecord): z.input<typeof runBrief> {
  const { id: run, flow, session, profile, started_at } = record;
  const members = membersOf(call, record);
  const state = PRECEDENCE.find((each) => members.some((member) => member.state === each)) ?? "completed";
  const ends = members.map((member) => member.ended_at);
  return { run, flow, state, session, profile, started_at, ended_at: ends.toSorted().at(-1) };
}

/** With `from`, the steps from that one on. */
export async function reportOf(call: Call, record: RunRecord, from?: number): Promise<Report> {
  const brief = briefOf(call, record);
  if (record.members) {
    const runs: z.input<typeof oneRun>[] = [];
    for (const member of membersOf(call, record)) {
      const { steps: _, ...report } = await reportOf(call, member);
      runs.push(report);
    }
    return {
      ...brief,
      screenshot: null,
      steps_total: runs.reduce((sum, run) => sum + run.steps_total, 0),
      steps: [],
      runs,
    };
  }

  const store = storeOf(call);
  const most = call.limits ? LISTED_FOR_AGENTS : MAX_LISTED;
  const listed: StepEntry[] = [];
  let total = 0;
  const rows = await summarise(store.journalOf(record.id), (entry) => {
    total++;
    if (from === undefined || (total >= from && listed.length < most)) listed.push(entry);
    if (listed.length > most) listed.shift();
  });
  const pathOf = (name?: string): string | null => {
    const path = name && join(store.screensOf(record.id), name);
    return path && existsSync(path) ? path : null;
  };
  const counts = { done: 0, skipped: 0, failed: 0, uncertain: 0, pending: 0 };
  for (const { state } of rows) counts[state]++;
  const left = rows.flatMap(({ key, state, error }) =>
    state === "failed" || state === "uncertain" ? [{ key, state, error }] : [],
  );
  return {
    ...brief,
    outputs: record.outputs,
    error: record.error,
    note: record.note,
    screenshot: pathOf(record.screenshot),
    ...(rows.length > 0 && { rows: counts, rows_left: left.slice(0, MAX_LISTED) }),
    steps_total: total,
    steps: listed.map(({ at, do: name, line, state, started_at, elapsed_ms, result, error, screenshot }) => ({
      step: at,
      do: name,
      line,
      state: state !== "sending" ? state : isLive(record) ? "running" : "uncertain",
      started_at,
      elapsed_ms,
      result,
      error,
      screenshot: pathOf(screenshot),
    })),
  };
}

/** The reply of a command that has waited for a run. Only a completed run is a success. */
export async function verdictOf(call: Call, record: RunRecord): Promise<Report> {
  const { error, ...report } = await reportOf(call, record);
  if (report.state === "completed") return report;
  if (call.limits && report.screenshot) call.attach(await readFile(report.screenshot));
  const members = membersOf(call, record);
  const unfinished = members.filter(({ state }) => state !== "completed");
  const { profile, error: first } = unfinished[0] as RunRecord;
  const { code = "busy", message = "It is under way.", hint = "See `flow status`.", details } = first ?? {};
  if (!record.members) throw new RdpError(code, message, hint, { ...details, ...report });
  throw new RdpError(
    code,
    `${unfinished.length} of ${members.length} runs did not complete. On ${profile}: ${message}`,
    "details.runs has each. `flow resume` goes on with those that stopped.",
    { dispatched: members.some((member) => member.error?.details.dispatched ?? !member.error), ...report },
  );
}
