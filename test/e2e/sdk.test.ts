import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createClient, RdpError, type SessionEvent } from "rdp-cli";
import { expect } from "vitest";
import { Cli } from "../rig/cli.ts";
import { Agent } from "../rig/mcp.ts";
import { difference } from "../rig/pixels.ts";
import { locate } from "../rig/programs.ts";
import { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { attachTo, brokerPid, killBroker, pixelsOf, toolError } from "./agents.ts";
import { openXev, openXterm, plainApp } from "./apps.ts";
import { owned, scratch, test } from "./fixtures.ts";
import { BareClient, urlOf } from "./viewer.ts";

const LONG_TEXT = "abcdefghi\n".repeat(50_000);

test("input is a method of an observation, which serves once, and gives the next", async ({ connect }) => {
  const { session: outside, events } = await openXev(connect);
  const session = await attachTo(outside);
  const view = await session.screenshot();
  expect(difference(pixelsOf(view.image), await outside.display.pixels())).toBeNull();

  const next = await view.click({ x: 90, y: 100, until: { condition: "stable", quietMs: 1 } });
  expect(next).toMatchObject({
    dispatched: true,
    matched: "stable",
    elapsedMs: expect.any(Number),
    image: expect.any(Buffer),
  });
  const refusal = await view.click({ x: 5, y: 5 }).catch((error) => error);
  expect(refusal).toBeInstanceOf(RdpError);
  expect(refusal).toMatchObject({
    code: "observation_stale",
    details: { reason: "used", dispatched: false },
  });
  await expect(session.screenshot({ maxWidth: 0 })).rejects.toMatchObject({
    code: "usage",
    message: expect.stringMatching(/^maxWidth: /),
  });
  await expect(next.type("text")).rejects.toMatchObject({
    message: "`type` takes an object of named arguments.",
    details: { dispatched: false },
  });

  const part = await session.screenshot({ region: { x: 40, y: 60, width: 100, height: 80 }, maxWidth: 50 });
  expect(await part.click({ x: 10, y: 10, screenshot: false })).toEqual({ dispatched: true });
  expect((await events.take()).filter(({ type }) => type === "ButtonPress")).toMatchObject([
    { x: 90, y: 100 },
    { x: 61, y: 81 },
  ]);
  expect(await session.mousePosition()).toEqual({ x: 61, y: 81 });

  const { steps } = await (await session.screenshot()).batch({
    steps: [
      { do: "mouseDown", x: 70, y: 70 },
      { do: "mouseUp" },
      { do: "wait", condition: "stable", quietMs: 1, region: part.region },
    ],
    screenshot: false,
  });
  expect(steps[2]?.data).toMatchObject({ matched: "stable", elapsedMs: expect.any(Number) });
});

test("disposal disconnects a session that connect opened, and leaves one that attach found", async ({
  cli,
}) => {
  const client = createClient({ env: cli.env });
  const seen = join(await scratch(), "seen");
  const session = await client.connect({
    ...{ local: true, application: "/bin/sh" },
    appArgs: ["-c", 'echo "$myName $my_name" > "$0"; exec "$1"', seen, locate("xlogo")],
    appEnv: { myName: "camel", my_name: "snake" },
  });
  expect(await readFile(seen, "utf8")).toBe("camel snake\n");
  await (await client.attach(session.id))[Symbol.asyncDispose]();
  expect(await client.sessions()).toMatchObject({
    sessions: [{ session: session.id, fileRoot: expect.any(String) }],
  });
  await session[Symbol.asyncDispose]();
  await expect(client.attach(session.id)).rejects.toMatchObject({ code: "session_not_found" });
  await session[Symbol.asyncDispose]();
});

test("a signal stops typing, and the error says how far it came", async ({ connect }) => {
  const { session: outside, received } = await openXterm(connect);
  const session = await attachTo(outside);
  const view = await session.screenshot();
  await expect(view.type({ text: "never" }, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    details: { dispatched: false },
  });

  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: () => stop.abort("enough") };
  const error = await view.type({ text: LONG_TEXT }, options).catch((error) => error);
  expect(error).toMatchObject({
    code: "timeout",
    cause: "enough",
    details: { charactersSent: expect.any(Number) },
  });
  await (await session.screenshot()).type({ text: "END", screenshot: false });
  await expect.poll(received).toBe(`${LONG_TEXT.slice(0, error.details.charactersSent)}END`);
});

test("events tell of control, windows, transfers and the link, and of no window under Private", async ({
  connect,
}) => {
  const root = await scratch();
  const outside = await connect(...plainApp(), "--linux-file-root", root);
  const session = await attachTo(outside);
  const heard: SessionEvent[] = [];
  const listening = (async () => {
    for await (const event of session.events()) heard.push(event);
  })();
  const printing = outside.cli.start(outside.args("events", "--type", "control", "--count", 2));
  const hears = (event: object) => expect.poll(() => heard.at(-1)).toMatchObject(event);
  await hears({ type: "window", change: "present" });
  expect(heard).toMatchObject([
    { type: "link", state: "connected" },
    { type: "control", control: "agent" },
    {},
  ]);
  await until(() => printing.printed().stdout);

  const person = await BareClient.open(await urlOf(outside));
  person.send({ type: "take_over" });
  person.send({ type: "private", on: true });
  await hears({ type: "control", control: "human", private: true });
  const { id } = await outside.display.window("^xlogo$");
  // The broker is the window manager, so it has seen a window that is shown.
  const payslip = outside.display.start("xlogo", ["-title", "Payslip"]);
  await outside.display.window("^Payslip$");
  await outside.display.restingPixels();
  await payslip.stop();
  await outside.display.run("xdotool", "set_window", "--name", "Inbox", String(id));
  await outside.display.restingPixels();
  person.send({ type: "hand_back", note: "" });
  await hears({ type: "window", change: "renamed", window: { id, title: "Inbox" } });
  expect(JSON.stringify(heard)).not.toContain("Payslip");

  const second = outside.display.start("xlogo", ["-title", "Second"]);
  await hears({ type: "window", change: "opened", window: { title: "Second" } });
  await second.stop();
  await hears({ type: "window", change: "closed", window: { title: "Second" } });
  await writeFile(join(root, "a.txt"), "abc");
  await session.filesUpload({ local: join(root, "a.txt"), path: "b.txt" });
  await hears({ type: "transfer", transfer: { state: "completed", bytesDone: 3 } });
  await session.reconnect();
  await session.disconnect({ force: true });
  await listening;
  expect(heard.flatMap((event) => (event.type === "link" ? event.state : []))).toEqual([
    "connected",
    "reconnecting",
    "connected",
    "ended",
  ]);

  const lines = String((await printing.outcome).stdout)
    .trim()
    .split("\n");
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { type: "control", control: "agent", time: expect.stringMatching(/^\d{4}-/) },
    { type: "control", control: "human" },
    { ok: true, data: { events: 2 } },
  ]);
});

test("the SDK and the MCP server outlive the broker, and resend no input that was in flight", async ({
  sshd,
}) => {
  const cli = await owned(Cli.create());
  const { session: outside, received } = await openXterm((...flags) =>
    owned(Session.connect(cli, [...sshd.flags(), ...flags])),
  );
  const session = await attachTo(outside);
  const agent = await owned(
    Agent.start(cli, ["--session", session.id, "--tools", "windows"], {
      env: { RDPCLI_SECRET_PIN: "Recorder" },
    }),
  );
  const links: string[] = [];
  const listening = (async () => {
    for await (const event of session.events({ type: ["link"] }))
      if (event.type === "link") links.push(event.state);
  })();
  const count = async (mark: string) => (await received()).split(mark).length - 1;
  const killAfter = async (mark: string) => {
    const pid = await brokerPid(cli);
    await until(() => count(mark));
    await killBroker(cli, pid);
  };
  const lost = { details: { dispatched: "unknown" } };

  const view = await session.screenshot();
  const [error] = await Promise.all([view.type({ text: `1${LONG_TEXT}` }).catch((e) => e), killAfter("1")]);
  expect(error).toMatchObject({ code: "disconnected", ...lost });
  await expect(view.type({ text: "1" })).rejects.toMatchObject({ details: { dispatched: false } });

  await agent.ok("batch", { observation: await agent.observe(), steps: [{ do: "type", secret: "PIN" }] });
  const typing = agent.run("type", { observation: await agent.observe(), text: `2${LONG_TEXT}` });
  await killAfter("2");
  expect(await typing).toMatchObject(toolError("disconnected", lost));
  expect(await agent.ok("windows_list")).toMatchObject({ windows: [{ title: "[secret]" }] });

  await agent.ok("type", { observation: await agent.observe(), text: "3" });
  await (await session.screenshot()).type({ text: "4", screenshot: false });
  await expect.poll(received).toMatch(/34$/);
  expect([await count("1"), await count("2")]).toEqual([1, 1]);
  await session.disconnect({ force: true });
  await listening;
  expect(links.join()).toMatch(/^connected,.*connected,ended$/);
});
