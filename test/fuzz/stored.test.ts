import { readdirSync } from "node:fs";
import { join } from "node:path";
import { auditPaths, formatHead, seal } from "../../src/audit/chain.ts";
import { writeTimeline } from "../../src/audit/timeline.ts";
import { Records } from "../../src/files/records.ts";
import { linesOf } from "../../src/flows/record/compose.ts";
import { Tape } from "../../src/flows/record/tape.ts";
import { Journal } from "../../src/flows/store/journal.ts";
import { Ledger } from "../../src/flows/store/ledger.ts";
import { RunStore } from "../../src/flows/store/runs.ts";
import { readNote } from "../../src/session/application/note.ts";
import { RecordStore } from "../../src/session/record-store.ts";
import { caller, folder, saved } from "./files.ts";
import { fuzz } from "./harness.ts";

const lines = (...entries: object[]) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

let hash = "s_1";
const log = [
  { type: "opened", version: 1, session: "s_1" },
  { type: "action", command: "click", args: { name: "Save" }, points: [{ x: 1, y: 2 }] },
  { type: "image", action: 2, width: 4, height: 4, sha256: "0" },
  { type: "result", action: 2, ok: false, error: "timeout" },
]
  .map((entry, index) => {
    const sealed = seal({ seq: index + 1, time: "2026-01-01T00:00:00.000Z", ...entry }, hash);
    hash = sealed.hash;
    return sealed.line;
  })
  .join("");

fuzz("the audit log and its head", {
  samples: [formatHead({ seq: 4, bytes: log.length, hash }) + log],
  parse(input) {
    const end = input.indexOf("\n") + 1;
    saved("audit/s_1.head", input.subarray(0, end));
    saved("audit/s_1.jsonl", input.subarray(end));
    return writeTimeline(auditPaths(folder, "s_1"), "s_1", async () => {});
  },
});

const size = { width: 1, height: 1 };
const plan = { request: { application: "a", args: [], env: {} }, size };
const files = { path: "/", isDefault: true, isStartingFolder: true };

fuzz("a session's record, and a display's note", {
  samples: [
    lines({
      version: 1,
      id: "s_1",
      broker: "",
      destination: { caller },
      files,
      size,
      control: { name: "agent" },
    }),
    lines({ version: 1, plan, files }),
  ],
  parse(input) {
    saved("sessions/s_1.json", input);
    return [new RecordStore(folder).load(), readNote(`${input}`)];
  },
});

fuzz("a transfer's record", {
  samples: [lines({ version: 1, id: "t_1", direction: "upload", skipped: [{ path: "a", reason: "b" }] })],
  parse(input) {
    saved("transfers/t_1.0.json", input);
    return new Records(folder).abandoned();
  },
});

fuzz("a run's record", {
  samples: [lines({ version: 1, id: "r_1", flow: "f", state: "completed", params: {} })],
  parse(input) {
    saved("runs/r_1/run.json", input);
    return new RunStore(folder).read("r_1");
  },
});

fuzz("a run's journal", {
  samples: [
    lines(
      { version: 1 },
      { type: "row", loop: "1", key: "a", state: "started", stage: "open" },
      { type: "step", at: '1["a"].1', do: "key", state: "done" },
      { type: "row", loop: "1", key: "a", state: "done", stage: "closed" },
    ),
  ],
  parse: async (input) => (await Journal.open(saved("journal.jsonl", input))).close(),
});

const ledgerName = { flow: "f", host: "web" };
(await Ledger.open(folder, ledgerName)).close();
const ledgerFile = readdirSync(join(folder, "ledgers")).find((name) => name.endsWith(".jsonl"));

fuzz("a ledger", {
  samples: [lines({ version: 1 }, { key: "a", state: "done", prints: { row: "0" }, results: { n: 1 } })],
  async parse(input) {
    saved(`ledgers/${ledgerFile}`, input);
    (await Ledger.open(folder, ledgerName)).close();
  },
});

fuzz("a recording", {
  samples: [
    lines(
      { version: 1 },
      { type: "begun", serial: 1, what: "A click" },
      { type: "done", serial: 1, lines: [{ step: { do: "click" }, isInput: true, param: { name: "a" } }] },
      { type: "opened", condition: { condition: "window" } },
      { type: "stopped" },
    ),
  ],
  async parse(input) {
    const tape = await Tape.open(saved("tape.jsonl", input));
    tape.close();
    return linesOf(tape.entries);
  },
});
