// The invoice app, and the job of many rows with crashes in it, for the tests and the benchmarks.
import { existsSync, readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { killBroker } from "../e2e/agents.ts";
import type { Data, Failure, Result } from "../rig/cli.ts";
import { application, type Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";

export interface Report {
  run: string;
  state: string;
  session: string;
  screenshot: string | null;
  steps: {
    step: string;
    do: string;
    state: string;
    elapsed_ms: number;
    result: Data;
    screenshot: string | null;
  }[];
  steps_total: number;
  rows: Record<string, number>;
  rows_left: { key: string; state: string }[];
  runs: (Report & { profile: string; started_at: string; ended_at: string })[];
  outputs: Data;
  error?: Failure;
}

export const reportIn = ({ data, error }: Result) => (data ?? error?.details) as unknown as Report;

export const invoiceApp = (file: string) =>
  application("/usr/bin/python3", fileURLToPath(new URL("../apps/invoices.py", import.meta.url)), file);

/** What the app has saved. */
export const booked = (file: string): Record<string, string>[] =>
  (existsSync(file) ? readFileSync(file, "utf8") : "")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const INVOICE_FLOW = `version: 1
name: invoices
params:
  file: { type: path }
dialogs:
  - title: Rejected
    steps:
      - { do: click, name: OK }
      - { do: fail, message: "{{ dialog.text }}", rejected: true }
steps:
  - do: foreach
    csv: "{{ file }}"
    key: "{{ row.number }}"
    steps:
      - { do: click, name: Number, role: textbox }
      - { do: key, keys: ctrl+a }
      - { do: type, text: "{{ row.number }}\\t{{ row.customer }}\\t{{ row.amount }}" }
      - { do: click, name: Book, commit: true, until: { condition: text, text: "Booked {{ row.number }}" } }
      - { do: read, name: Receipt, role: textbox, save: receipt }
    results: { receipt: "{{ receipt.text }}", customer: "{{ row.customer }}" }
`;

/** The rows, from 1, at which the app dies at each of its moments, and at which the broker is killed. */
export type Crashes = Record<"typing" | "before" | "after" | "broker", number>;

/** Enters the invoices as their owner would: after each stop, looks up what is uncertain and runs the flow again. */
export async function invoiceJob(session: Session, file: string, count: number, crashes: Crashes) {
  const { cli } = session;
  const invoices = Array.from({ length: count }, (_, at) => ({
    number: `INV-${at + 1}`,
    customer: ["Müller; Söhne", 'The "Best" Ltd', "O'Neil, Ann"][at % 3] as string,
    amount: `${at + 1},50`,
  }));
  const lines = invoices.map((row) =>
    Object.values(row)
      .map((cell) => `"${cell.replaceAll('"', '""')}"`)
      .join(";"),
  );
  await writeFile(join(cli.folder, "job.csv"), `\uFEFFNumber;Customer;Amount\r\n${lines.join("\r\n")}\r\n`);
  await writeFile(join(cli.folder, "job.yaml"), INVOICE_FLOW);
  const start = (...flags: string[]) =>
    session.run("flow", "run", "job.yaml", "--param", "file=job.csv", "--ledger", file, ...flags);

  const stops: Record<string, Report["rows_left"]> = {};
  for (const [moment, row] of Object.entries(crashes).sort((a, b) => a[1] - b[1])) {
    let report: Report;
    if (moment === "broker") {
      const { run } = reportIn(await start("--detach"));
      await until(() => booked(file).some(({ number }) => number === `INV-${row}`), {
        timeoutMs: 120_000,
        intervalMs: 2,
      });
      await killBroker(cli);
      report = await cli.ok<Report>(["flow", "status", "--run", run]);
    } else {
      await writeFile(`${file}.crash`, `${moment} INV-${row}`);
      report = reportIn(await start());
      await session.ok("linux", "apps", "restart", "--force");
    }
    stops[moment] = report.rows_left.map(({ key, state }) => ({ key, state }));
    for (const { key } of report.rows_left.filter(({ state }) => state === "uncertain")) {
      const isThere = booked(file).some(({ number }) => number === key);
      await cli.ok([
        "flow",
        "decide",
        "--run",
        report.run,
        "--row",
        key,
        "--as",
        isThere ? "done" : "failed",
      ]);
    }
  }
  return { invoices, stops, last: reportIn(await start()) };
}
