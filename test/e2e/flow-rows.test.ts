import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { INVOICE_FLOW, invoiceJob, reportIn } from "../flows/invoices.ts";
import { failure, test } from "./fixtures.ts";
import { openInvoices } from "./flows.ts";

test("crashes of the app and the broker lose no invoice, and enter none twice", async ({ connect }) => {
  const { session, file, saved } = await openInvoices(connect);
  const { invoices, stops, last } = await invoiceJob(session, file, 7, {
    typing: 2,
    before: 3,
    after: 4,
    broker: 5,
  });
  expect(stops).toMatchObject({
    typing: [{ key: "INV-2", state: "failed" }],
    before: [{ key: "INV-3", state: "uncertain" }],
    after: [{ key: "INV-4", state: "uncertain" }],
  });
  expect(last.state).toBe("completed");
  expect(saved()).toEqual(invoices);
});

test("skips a failed row after recovery, leaves a doubtful one alone, and exports", async ({
  connect,
  cli,
}) => {
  const { session, file, saved } = await openInvoices(connect);
  const recover = "    recover:\n      - { do: linux_apps_restart, force: true }\n";
  await writeFile(join(cli.folder, "rows.yaml"), INVOICE_FLOW + recover);
  const run = async (...rows: string[]) => {
    await writeFile(join(cli.folder, "rows.csv"), ["number,customer,amount", ...rows].join("\n"));
    return session.run("flow", "run", "rows.yaml", "--param", "file=rows.csv");
  };
  expect(await run("A,a,1", "B,b,2", "A,c,3")).toMatchObject(
    failure("flow_invalid", 'rows.csv:4: its key "A" is that of line 2'),
  );

  await writeFile(`${file}.crash`, "after C");
  const first = await run("A,=1+1,1", "B,b,none", "C,c,3", "D,d,4");
  expect(first).toMatchObject(
    failure("assertion_failed", "2 rows", {
      state: "incomplete",
      rows: { done: 2, failed: 1, uncertain: 1 },
    }),
  );
  const exporting = ["flow", "export", "--run", reportIn(first).run, "--out", "out.csv"];
  await cli.ok(exporting);
  expect((await readFile(join(cli.folder, "out.csv"), "utf8")).split("\r\n")).toEqual([
    '\uFEFF"key","state","error","receipt","customer"',
    `"A","done",,"R1","'=1+1"`,
    expect.stringMatching(/^"B","failed","That is no amount/),
    expect.stringMatching(/^"C","uncertain"/),
    '"D","done",,"R3","d"',
    "",
  ]);
  expect(await cli.run(exporting)).toMatchObject(failure("already_exists"));

  const second = reportIn(await run("D,d,40", "C,c,3", "B,b,2", "A,=1+1,1"));
  expect(second).toMatchObject({
    rows: { done: 1, skipped: 1, uncertain: 2 },
    rows_left: [
      { key: "D", error: { message: expect.stringContaining("another row.amount") } },
      { key: "C" },
    ],
  });
  expect(saved().map(({ number }) => number)).toEqual(["A", "C", "D", "B"]);
  const reopen = ["flow", "decide", "--run", reportIn(first).run, "--row", "B", "--as", "failed"];
  expect(await cli.run(reopen)).toMatchObject(failure("already_exists", "entered since"));
  await cli.ok(["flow", "decide", "--run", second.run, "--row", "C", "--row", "D", "--as", "done"]);
  const tabbed = reportIn(await run("E,two\twords,5"));
  expect(tabbed.rows_left).toMatchObject([
    { state: "failed", error: { message: expect.stringContaining("a tab") } },
  ]);
  expect(await run("D,d,40", "C,c,3")).toMatchObject({ data: { rows: { skipped: 2 }, steps: [] } });
});

test("a recovery that leaves the app dead does not use up the rows after it", async ({ connect, cli }) => {
  const { session, file, saved } = await openInvoices(connect);
  await writeFile(join(cli.folder, "rows.yaml"), `${INVOICE_FLOW}    recover: []\n`);
  await writeFile(join(cli.folder, "rows.csv"), "number,customer,amount\nA,a,1\nB,b,2\nC,c,3");
  await writeFile(`${file}.crash`, "after A");
  const flags = ["--param", "file=rows.csv", "--ledger", file];
  const { run, state } = reportIn(await session.run("flow", "run", "rows.yaml", ...flags));
  expect(state).toBe("failed");
  await session.ok("linux", "apps", "restart");
  expect(reportIn(await cli.run(["flow", "resume", "--run", run])).rows_left).toMatchObject([{ key: "A" }]);
  expect(saved().map(({ number }) => number)).toEqual(["A", "B", "C"]);
});
