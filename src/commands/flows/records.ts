// The commands about runs that have been started.
import * as z from "zod";
import { abortable } from "../../async/abort.ts";
import { rowsAsCsv } from "../../flows/export.ts";
import { Journal, rowAddress } from "../../flows/store/journal.ts";
import { Ledger } from "../../flows/store/ledger.ts";
import { type Row, summarise } from "../../flows/store/summary.ts";
import { RdpError } from "../../protocol/errors.ts";
import { defineCommand } from "../define.ts";
import { localPath } from "../fields.ts";
import { CANCELLED, closeOwnSession } from "./carry-out.ts";
import { pin, runFlags } from "./flags.ts";
import { awaitEnd, checkIdle, ended, membersOf, ownRecordOf, recordOf, stop, storeOf } from "./live-runs.ts";
import { absolute, writeReport } from "./local-files.ts";
import { briefOf, reportOf, runBrief, runReport, verdictOf } from "./report.ts";

const MAX_RUNS = 50;

export const flowStatus = defineCommand({
  name: "flow status",
  summary: "Show a run, with each step's result, time and screenshot",
  example: "rdp-cli flow status --run r_8c3k2m9q --wait",
  effect: "admin",
  toolGroup: "runs",
  harm: "changes_nothing",
  input: runFlags.extend({
    wait: z.boolean().default(false).describe("Wait for its end, and then reply as `flow run` would"),
    from: z.int().min(1).optional().describe("List the steps from this one on, counted from 1"),
  }),
  output: runReport,
  isOpenEnded: ({ wait }) => wait,
  async run({ call }, { run, wait, from }) {
    const record = recordOf(call, run);
    if (!wait) return reportOf(call, record, from);
    await awaitEnd(call, record);
    return verdictOf(call, recordOf(call, run));
  },
});

export const flowRuns = defineCommand({
  name: "flow runs",
  summary: `List the latest ${MAX_RUNS} runs`,
  example: "rdp-cli flow runs",
  effect: "admin",
  toolGroup: "runs",
  harm: "changes_nothing",
  input: z.object(pin),
  output: z.object({ runs: z.array(runBrief).describe("The latest first") }),
  run({ call }) {
    const runs: z.input<typeof runBrief>[] = [];
    for (const id of storeOf(call).ids()) {
      try {
        if (runs.length < MAX_RUNS) runs.push(briefOf(call, recordOf(call, id)));
      } catch (error) {
        // One that is another session's, or of another version, hides no other.
        if (!(error instanceof RdpError)) throw error;
      }
    }
    return { runs };
  },
});

export const flowCancel = defineCommand({
  name: "flow cancel",
  summary: "End a run for good, and close a session that it has opened",
  example: "rdp-cli flow cancel --run r_8c3k2m9q",
  effect: "admin",
  toolGroup: "runs",
  input: runFlags,
  output: runReport,
  async run({ call }, { run }) {
    const whole = ownRecordOf(call, run);
    const members = membersOf(call, whole);
    stop(members);
    await abortable(ended([whole, ...members]), call.signal);
    for (const record of members.map(({ id }) => recordOf(call, id))) {
      checkIdle(record);
      if (record.state !== "failed" && record.state !== "interrupted") continue;
      const { code, message, hint } = CANCELLED;
      const error = record.error ?? { code, message, hint, details: {} };
      storeOf(call).save({ ...record, state: "cancelled", error });
      const note = await closeOwnSession(call, record);
      if (note) storeOf(call).save({ ...record, state: "cancelled", error, note });
    }
    return reportOf(call, recordOf(call, run));
  },
});

export const flowDecide = defineCommand({
  name: "flow decide",
  summary: "Say whether a run's uncertain rows are in the app, once you have looked",
  example: "rdp-cli flow decide --run r_8c3k2m9q --row INV-137 --as done",
  effect: "admin",
  toolGroup: "runs",
  input: runFlags.extend({
    row: z
      .array(z.string().max(1000))
      .min(1)
      .max(1000)
      .meta({ placeholder: "key", repeatable: true, description: "The row's key; may be repeated" }),
    as: z
      .enum(["done", "failed"])
      .describe("`done`: it is there. `failed`: it is not, and a rerun enters it"),
  }),
  output: runReport,
  async run({ call }, { run, row: keys, as: state }) {
    const store = storeOf(call);
    const record = ownRecordOf(call, run);
    if (record.members) throw new RdpError("usage", "This run has several.", "Name that profile's own run.");
    checkIdle(record);
    const all = await summarise(store.journalOf(run));
    const rows = keys.map((key) => undecided(all, key));
    const journal = await Journal.open(store.journalOf(run));
    try {
      for (const { loop, key, ledger: name, results, error: doubt } of rows) {
        const ledger = await Ledger.open(store.dataFolder, name);
        try {
          ledger.decide(key, state, doubt?.code === "already_exists");
        } finally {
          ledger.close();
        }
        const error =
          state === "failed"
            ? ({ code: "not_delivered", message: "It was found not to be there." } as const)
            : undefined;
        const stage = journal.pastRow(rowAddress(loop, key))?.stage ?? "open";
        journal.write({ type: "row", loop, key, state, stage, results, error });
      }
    } finally {
      journal.close();
    }
    return reportOf(call, record);
  },
});

/** A failed row counts too, since someone may have entered it by hand. */
function undecided(rows: Row[], key: string): Row & Required<Pick<Row, "ledger">> {
  const open = rows.filter(({ ledger, state }) => ledger && (state === "uncertain" || state === "failed"));
  const [row, twin] = open.filter((each) => each.key === key || rowAddress(each.loop, each.key) === key);
  if (twin && row) {
    const hint = `Give its place, as in --row '${rowAddress(row.loop, key)}'.`;
    throw new RdpError("ambiguous", `Several loops have a row ${JSON.stringify(key)}.`, hint);
  }
  if (row?.ledger) return { ...row, ledger: row.ledger };
  throw new RdpError(
    "not_found",
    `This run has no uncertain or failed row with the key ${JSON.stringify(key)}.`,
    "`flow status` lists them in rows_left.",
  );
}

export const flowExport = defineCommand({
  name: "flow export",
  summary: "Write a run's rows, with the state and the results of each, to a CSV file",
  example: "rdp-cli flow export --run r_8c3k2m9q --out results.csv",
  effect: "admin",
  toolGroup: "runs",
  input: runFlags.extend({
    out: localPath.describe("The file to write"),
    overwrite: z.boolean().default(false).describe("Replace a file of that name"),
  }),
  output: z.object({ path: z.string(), rows: z.int() }),
  async run({ call }, { run, out, overwrite }) {
    const tables = membersOf(call, recordOf(call, run)).map(async ({ id, profile }) =>
      (await summarise(storeOf(call).journalOf(id))).map((row) => ({ ...row, profile })),
    );
    const rows = (await Promise.all(tables)).flat();
    const path = absolute(call, out);
    await writeReport(call, path, rowsAsCsv(rows), overwrite);
    return { path, rows: rows.length };
  },
});
