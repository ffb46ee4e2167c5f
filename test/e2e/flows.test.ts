import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { booked, invoiceApp, type Report, reportIn } from "../flows/invoices.ts";
import { startLink, WAN } from "../rig/link.ts";
import { decodePng } from "../rig/pixels.ts";
import { until } from "../rig/until.ts";
import { killBroker } from "./agents.ts";
import { AWKWARD, failure, owned, scratch } from "./fixtures.ts";
import { book, field, openInvoices, statusOf, writeFlow } from "./flows.ts";
import { BareClient, test, urlOf } from "./viewer.ts";

test("runs calls, branches and checks with values as data, and stores each step", async ({
  connect,
  cli,
}) => {
  const { session, saved } = await openInvoices(connect);
  const part = await writeFlow(cli, {
    params: { text: { type: "string" } },
    steps: [
      field("Customer"),
      { do: "type", text: "{{ text }}" },
      { do: "read", name: "Customer", role: "textbox", save: "it" },
    ],
    outputs: { shown: "{{ it.text }}" },
  });
  const flow = await writeFlow(cli, {
    params: { who: { type: "string" }, number: { type: "integer", default: 7 } },
    steps: [
      field("Number"),
      { do: "type", text: "{{ number }}" },
      { do: "call", flow: part, with: { text: "{{ who }}" }, save: "part" },
      { do: "assert", value: "{{ part.shown }}", equals: "{{ who }}" },
      { do: "if", condition: "text", text: "Booked", wait_ms: 0, else: [{ do: "click", name: "Unlock" }] },
      // It is disabled for a while yet.
      { do: "click", name: "Late" },
      { do: "assert", condition: "text", text: "Booked {{ number }}" },
    ],
    outputs: { customer: "{{ part.shown }}" },
  });
  const who = `{{ number }} ${AWKWARD.split("\n")[0]}`;
  const report = await session.ok<Report>("flow", "run", flow, "--param", `who=${who}`);
  expect(saved()).toEqual([{ number: "7", customer: who }]);
  expect(report).toMatchObject({ state: "completed", outputs: { customer: who } });
  expect(report.steps.map(({ step }) => step).join(" ")).toBe("1 2 3.1 3.2 3.3 4 5 5.else.1 6 7");
  expect(report.steps[8]?.elapsed_ms).toBeGreaterThan(400);
  const images = await Promise.all(report.steps.map(({ screenshot }) => readFile(screenshot as string)));
  expect(decodePng(images[0] as Buffer)).toMatchObject({ width: 1280, height: 800 });
  expect(images[0]?.equals(images.at(-1) as Buffer)).toBe(false);
  expect((await stat(report.screenshot as string)).mode & 0o077).toBe(0);
  expect(await statusOf(cli, report.run)).toEqual(report);

  expect(await session.run("flow", "run", flow, "--param", "numbr=1", "--param", "number=x")).toMatchObject(
    failure("usage", /no parameter `numbr`. Did you mean `number`.*`who` is required.*whole number/),
  );
});

test("suggests the nearest control, and resumes the corrected flow from the failed step", async ({
  connect,
  cli,
}) => {
  const { session, saved } = await openInvoices(connect);
  const steps = (text: string, name: string) => ({
    steps: [
      field("Number"),
      { do: "type", text },
      { do: "click", name, timeout_ms: 500 },
      { do: "wait", condition: "text", text: "Booked" },
    ],
  });
  const flow = await writeFlow(cli, steps("A1", "Bookk"));
  const failed = await session.run("flow", "run", flow);
  expect(failed).toMatchObject(failure("not_found", "step 3 (click)", { state: "failed", dispatched: true }));
  expect(failed.error?.hint).toContain('{ name: "Book", role: button }');

  const resume = ["flow", "resume", "--run", reportIn(failed).run];
  await writeFlow(cli, steps("B2", "Book"), flow);
  expect(await cli.run(resume)).toMatchObject(failure("flow_invalid", "Step 2 is not what it was"));
  await writeFlow(cli, steps("A1", "Book"), flow);
  expect(await cli.ok(resume)).toMatchObject({ state: "completed" });
  expect(saved()).toEqual([{ number: "A1" }]);
  expect(await cli.run(resume)).toMatchObject(failure("usage", "completed"));
});

test("retries what has sent nothing, and never what has", async ({ connect, cli }) => {
  const { session, saved } = await openInvoices(connect);
  const late = { do: "click", name: "Late", timeout_ms: 300, retry: 9 };
  const never = { ...book("never"), timeout_ms: 1000, retry: 3 };
  const failed = await session.run(
    "flow",
    "run",
    await writeFlow(cli, { steps: [{ do: "click", name: "Unlock" }, late, never] }),
  );
  expect(reportIn(failed).steps.map(({ state }) => state)).toEqual(["done", "done", "uncertain"]);
  const resume = ["flow", "resume", "--run", reportIn(failed).run];
  expect(await cli.run(resume)).toMatchObject(failure("ambiguous", "may have been sent"));
  expect(await cli.ok([...resume, "--uncertain", "done"])).toMatchObject({ state: "completed" });
  expect(saved()).toHaveLength(2);
});

test("a dialog stops a run, a resumed one and a new one, until a handler takes it", async ({
  connect,
  cli,
}) => {
  const { session, saved } = await openInvoices(connect);
  const steps = [
    field("Number"),
    { do: "click", name: "Tip" },
    { do: "key", keys: "Tab" },
    field("Number"),
    { do: "type", text: "D" },
    book("D"),
  ];
  const flow = await writeFlow(cli, { steps });
  const stopped = {
    error: {
      details: { reason: "unexpected_dialog", dialog: { text: expect.stringContaining("Save often") } },
    },
  };
  const failed = await session.run("flow", "run", flow);
  expect(failed).toMatchObject(stopped);
  const resume = ["flow", "resume", "--run", reportIn(failed).run];
  expect(await cli.run(resume)).toMatchObject(stopped);
  const typing = await writeFlow(cli, { steps: [{ do: "key", keys: "Return" }] });
  expect(await session.run("flow", "run", typing)).toMatchObject({ status: 3, ...stopped });

  await writeFlow(
    cli,
    { steps, dialogs: [{ text: "save OFTEN", steps: [{ do: "click", name: "OK" }] }] },
    flow,
  );
  await cli.ok(resume);
  expect(saved()).toEqual([{ number: "D" }]);
  const last = await writeFlow(cli, { steps: [{ do: "click", name: "Tip" }] });
  expect(await session.run("flow", "run", last)).toMatchObject(stopped);
});

test("a secret is typed and never stored, and no screenshot shows it", async ({ connect, cli }) => {
  const { session, saved } = await openInvoices(connect);
  const secret = "correct-horse-9";
  const flow = await writeFlow(cli, {
    params: { pin: { type: "secret" } },
    steps: [
      ...[field("PIN"), { do: "type", text: "{{ pin }}" }, field("Customer"), { do: "type", secret: "pin" }],
      ...[{ do: "read", name: "Customer", role: "textbox", save: "it" }, book("None")],
    ],
    outputs: { shown: "{{ it.text }}" },
  });
  const run = session.args("flow", "run", flow);
  expect(await cli.run(run)).toMatchObject(failure("usage", "secret `pin` is required"));
  expect(await cli.run([...run, "--param", `pin=${secret}`])).toMatchObject(failure("usage", "is a secret"));
  const report = await cli.ok<Report>([...run, "--secrets-stdin"], { input: `pin=${secret}\r\n` });
  expect(report.steps.map(({ screenshot }) => screenshot !== null)).toEqual([
    true,
    true,
    true,
    false,
    false,
    false,
  ]);
  expect(report).toMatchObject({ screenshot: null, outputs: { shown: "[secret]" } });
  const { run: id } = await cli.ok<Report>([...run, "--detach"], {
    env: { RDPCLI_SECRET_PIN: "other-secret" },
  });
  await cli.ok(["flow", "status", "--run", id, "--wait"]);
  expect(saved()).toEqual([secret, "other-secret"].map((pin) => ({ pin, customer: pin })));

  const entries = await readdir(String(cli.env.RDPCLI_DATA_DIR), { recursive: true, withFileTypes: true });
  for (const entry of entries.filter((each) => each.isFile()))
    expect(await readFile(join(entry.parentPath, entry.name), "latin1")).not.toMatch(
      /correct-horse|other-secret/,
    );
});

test("a takeover in the middle of a text suspends the run, which loses no character", async ({
  connect,
  cli,
}) => {
  const { session, saved } = await openInvoices(connect);
  const text = Array.from({ length: 600 }, (_, at) => String.fromCodePoint(0x4e00 + at)).join("");
  const flow = await writeFlow(cli, { steps: [field("Customer"), { do: "type", text }, book("None")] });
  const person = await BareClient.open(await urlOf(session));
  const { run } = await session.ok<Report>("flow", "run", flow, "--detach");
  const journal = join(String(cli.env.RDPCLI_DATA_DIR), "runs", run, "journal.jsonl");
  await until(async () => (await readFile(journal, "utf8")).includes('"do":"type"'), { intervalMs: 2 });
  person.send({ type: "take_over" });
  person.send({ type: "private", on: true });
  await until(async () => (await statusOf(cli, run)).state === "suspended");
  expect(await session.run("screenshot")).toMatchObject(failure("private"));
  expect((await statusOf(cli, run)).steps).toMatchObject([
    { state: "done" },
    { state: "running", screenshot: null },
  ]);
  expect(await cli.run(["flow", "resume", "--run", run])).toMatchObject(failure("busy"));

  person.send({ type: "hand_back", note: "" });
  expect(await cli.ok(["flow", "status", "--run", run, "--wait"])).toMatchObject({ state: "completed" });
  expect(saved()).toEqual([{ customer: text }]);
});

test("holds its session, resumes after a killed broker, and can be cancelled", async ({ connect, cli }) => {
  const { session, saved } = await openInvoices(connect);
  const gate = (path: string) => ({ do: "wait", condition: "file", path, quiet_ms: 0 });
  const flow = await writeFlow(cli, {
    steps: [field("Number"), { do: "type", text: "K" }, gate("go"), book("K"), gate("never")],
  });
  const { run } = await session.ok<Report>("flow", "run", flow, "--detach");
  await until(async () => (await statusOf(cli, run)).steps[1]?.state === "done");
  expect(await session.run("key", "--keys", "x", "--observation", await session.observe())).toMatchObject(
    failure("busy"),
  );
  expect(await session.run("flow", "run", flow)).toMatchObject(failure("busy"));
  await killBroker(cli);
  expect(await statusOf(cli, run)).toMatchObject({ state: "interrupted" });

  await cli.ok(["flow", "resume", "--run", run, "--detach"]);
  await until(async () => {
    await writeFile(join(session.connected.file_root, "go"), "go");
    return (await statusOf(cli, run)).steps[3]?.state === "done";
  });
  expect(await cli.ok(["flow", "cancel", "--run", run])).toMatchObject({ state: "cancelled" });
  expect(saved()).toEqual([{ number: "K" }]);
  await session.act("key", "--keys", "x");
  expect(await cli.run(["flow", "resume", "--run", run])).toMatchObject(failure("usage", "cancelled"));
  expect(await cli.ok(["flow", "runs"])).toHaveProperty("runs.0.run", run);
});

test("sits out a lost link", async ({ connect, cli, sshd }) => {
  const link = await owned(startLink(sshd.port, WAN));
  const { session, saved } = await openInvoices(connect, ...sshd.flags(link.port));
  const flow = await writeFlow(cli, {
    steps: [{ do: "status" }, { do: "wait", condition: "text", text: "back" }, book("back")],
  });
  const { run } = await session.ok<Report>("flow", "run", flow, "--detach");
  await until(async () => (await statusOf(cli, run)).steps.length > 0);
  const restore = link.outage("reset");
  await until(async () => (await session.status()).state === "reconnecting");
  await session.display.run("xdotool", "type", "back");
  restore();
  await cli.ok(["flow", "status", "--run", run, "--wait"]);
  expect(saved()).toEqual([{ number: "back" }]);
});

test("runs on several profiles, so many at a time, with a result and a JUnit suite for each", async ({
  cli,
  sshd,
}) => {
  const folder = await scratch();
  const apps = {
    a: invoiceApp(join(folder, "a")),
    b: ["--application", "/bin/false"],
    c: invoiceApp(join(folder, "c")),
  };
  for (const [name, app] of Object.entries(apps))
    await cli.ok(["profile", "save", "--name", name, ...sshd.flags(), ...app]);
  const flow = await writeFlow(cli, { steps: [field("Number"), { do: "type", text: "<P>" }, book("<P>")] });
  const profiles = Object.keys(apps).flatMap((name) => ["--profile", name]);
  const env = { RDPCLI_SESSION: "s_other" };
  const result = await cli.run(
    ["flow", "run", flow, ...profiles, "--parallel", "1", "--junit", "report.xml"],
    { env },
  );

  expect(result).toMatchObject(failure("app_failed", "1 of 3 runs did not complete. On b:"));
  const { runs } = reportIn(result);
  expect(runs.map(({ profile, state }) => `${profile} ${state}`)).toEqual([
    "a completed",
    "b failed",
    "c completed",
  ]);
  expect(runs.map(({ ended_at }) => ended_at)).toEqual(runs.map(({ ended_at }) => ended_at).sort());
  expect([booked(join(folder, "a")), booked(join(folder, "c"))]).toEqual([
    [{ number: "<P>" }],
    [{ number: "<P>" }],
  ]);
  expect(await cli.ok(["sessions"])).toEqual({ sessions: [] });
  const xml = await readFile(join(cli.folder, "report.xml"), "utf8");
  expect(
    [...xml.matchAll(/<testsuite name="(.*?)" tests="(\d)" failures="(\d)"/g)].map((match) =>
      match.slice(1).join(),
    ),
  ).toEqual(["test on a,3,0", "test on b,1,1", "test on c,3,0"]);
});
