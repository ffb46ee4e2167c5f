import { chmod, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { booked, INVOICE_FLOW, invoiceApp, reportIn } from "../flows/invoices.ts";
import { CLI_PATH } from "../rig/cli.ts";
import { start } from "../rig/programs.ts";
import { killBroker } from "./agents.ts";
import { failure, scratch, test } from "./fixtures.ts";
import { openInvoices, statusOf, writeFlow } from "./flows.ts";

const MANUAL = new URL("../../docs/flows.md", import.meta.url);

test("the manual's recipe spreads jobs over brokers, and enters each once", async ({ cli, sshd }) => {
  const recipe = /### Several brokers.*?```sh\n(.*?)```/s.exec(await readFile(MANUAL, "utf8"))?.[1] ?? "";
  const [bin, brokers] = [await scratch(), join(cli.home, ".rdp-cli", "brokers")];
  const file = join(bin, "booked");
  await writeFile(join(bin, "rdp-cli"), `#!/bin/sh\nexec '${process.execPath}' '${CLI_PATH}' "$@"\n`);
  await chmod(join(bin, "rdp-cli"), 0o755);
  await cli.ok(["profile", "save", "--name", "office", ...sshd.flags(), ...invoiceApp(file)]);
  await writeFile(join(cli.folder, "invoices.yaml"), INVOICE_FLOW);
  await mkdir(join(cli.folder, "jobs"));
  const jobs = ["a", "b c", "d'$e", "f", "g"];
  for (const job of jobs)
    await writeFile(join(cli.folder, "jobs", `${job}.csv`), `number,customer,amount\n${job},Ann,1\n`);
  onTestFinished(async () => {
    const stop = (slot: string) =>
      cli.run(["broker", "stop", "--force"], { env: { RDPCLI_RUNTIME_DIR: join(brokers, slot) } });
    await Promise.all(["0", "1", "2", "3"].map(stop));
  });

  const env = { ...cli.env, PATH: `${bin}:${cli.env.PATH}` };
  expect(await start("sh", ["-c", recipe], { env, cwd: cli.folder }).outcome).toMatchObject({ status: 0 });
  expect(
    booked(file)
      .map(({ number }) => number)
      .sort(),
  ).toEqual(jobs);
  expect(await readdir(brokers)).toEqual(["0", "1", "2", "3"]);
  const { data } = JSON.parse(await readFile(join(cli.folder, "jobs", "b c.csv.json"), "utf8"));
  expect(await statusOf(cli, data.run)).toMatchObject({ state: "completed", rows: { done: 1 } });
});

test("a broker sees another's run, and takes neither that nor its session, ledger or recording", {
  tags: "slow",
}, async ({ connect, cli, sshd }) => {
  const root = await scratch();
  await writeFile(join(root, "hold"), "on");
  const { session, file } = await openInvoices(connect, "--linux-file-root", root);
  const env = { RDPCLI_RUNTIME_DIR: await scratch() };
  const other = (...words: string[]) => cli.run(words, { env });
  onTestFinished(async () => void (await other("broker", "stop", "--force")));
  const steps = [{ do: "wait", condition: "file", path: "hold", absent: true }];
  const flow = await writeFlow(cli, { steps: [{ do: "foreach", list: ["a"], key: "{{ row }}", steps }] });
  await cli.ok(["profile", "save", "--name", "same", ...sshd.flags(), ...invoiceApp(file)]);
  await session.ok("flow", "record", "start");
  const { run } = reportIn(await session.run("flow", "run", flow, "--detach"));
  await expect.poll(() => statusOf(cli, run)).toMatchObject({ rows: { pending: 1 } });

  const notOurs = { error: { code: "usage", hint: expect.stringContaining(cli.runtimeDir) } };
  const keepsOff = async () => {
    for (const words of [["resume"], ["cancel"], ["decide", "--row", "a", "--as", "done"]])
      expect(await other("flow", ...words, "--run", run)).toMatchObject(notOurs);
    expect(await other("flow", "record", "discard", "--session", session.id)).toMatchObject(notOurs);
    expect(await other("disconnect", "--session", session.id)).toMatchObject(failure("session_not_found"));
  };
  await keepsOff();
  expect(await other("flow", "status", "--run", run)).toMatchObject({ data: { state: "running" } });
  expect(await other("flow", "record", "list")).toMatchObject({ data: { recordings: [{ on: true }] } });
  expect(await other("flow", "run", flow, "--profile", "same")).toMatchObject(failure("busy", "ledger"));

  const waiting = other("flow", "status", "--run", run, "--wait");
  await killBroker(cli);
  expect(reportIn(await waiting).state).toBe("interrupted");
  await keepsOff();
  await cli.ok(["flow", "resume", "--run", run, "--detach"]);
  const finishing = other("flow", "status", "--run", run, "--wait");
  await rm(join(root, "hold"));
  expect(await finishing).toMatchObject({ data: { state: "completed", rows: { done: 1 } } });
});
