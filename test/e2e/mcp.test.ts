import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { countTokens } from "gpt-tokenizer";
import { expect, onTestFinished } from "vitest";
import { CLI_PATH } from "../rig/cli.ts";
import { Agent } from "../rig/mcp.ts";
import { difference } from "../rig/pixels.ts";
import { locate, output } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { brokerPid, killBroker, pixelsOf, toolError } from "./agents.ts";
import { openXev, openXterm, plainApp, script } from "./apps.ts";
import { owned, scratch, test } from "./fixtures.ts";

const INSPECTOR = fileURLToPath(new URL("../../node_modules/.bin/mcp-inspector-cli", import.meta.url));

test("lists the everyday tools in under 5,000 tokens, with true hints, and the rest by group", async ({
  cli,
}) => {
  const [plain, more] = await Promise.all([
    owned(Agent.start(cli)),
    owned(Agent.start(cli, ["--tools", "files,windows", "--tools", "clipboard"])),
  ]);
  const { tools } = await plain.client.listTools();
  expect(countTokens(JSON.stringify(tools) + plain.client.getInstructions())).toBeLessThan(5000);
  const hints = Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations]));
  expect(hints).toMatchObject({
    screenshot: { readOnlyHint: true },
    sessions: { readOnlyHint: true },
    handoff: { readOnlyHint: false, destructiveHint: false },
    ...Object.fromEntries(
      ["click", "type", "linux_text", "files_upload", "disconnect"].map((name) => [
        name,
        { readOnlyHint: false, destructiveHint: true },
      ]),
    ),
  });
  expect(JSON.stringify(tools), "flags of the command line").not.toMatch(/ --[a-z]|rdp-cli |"out"/);

  expect(hints).not.toHaveProperty("files_list");
  expect(await plain.run("files_list")).toMatchObject(
    toolError("policy_denied", { hint: expect.stringContaining("--tools files") }),
  );
  expect(await more.toolNames()).toEqual(
    expect.arrayContaining(["click", "files_list", "windows_list", "clipboard_get"]),
  );
  await expect(plain.run("teleport")).rejects.toThrow("no tool teleport");
  await expect(plain.client.listTools({ cursor: "2" })).rejects.toMatchObject({ code: -32602 });
});

test.for([
  { era: "2025", client: {}, flags: [] },
  { era: "2026", client: { versionNegotiation: { mode: "auto" } }, flags: ["--full-schemas"] },
] as const)(
  "looks and acts for a client of $era, which checks each reply by its schema",
  async ({ era, client, flags }, { cli, connect }) => {
    const { session, events } = await openXev(connect);
    const agent = await owned(Agent.start(cli, [...flags], { client }));
    expect(agent.client.getNegotiatedProtocolVersion()).toMatch(era);
    await agent.client.listTools();

    const shot = await agent.run("screenshot", { session: session.id, region: null });
    expect(shot).toMatchObject({
      ok: true,
      isError: false,
      mimeType: "image/png",
      data: { path: null, scale: 1 },
    });
    expect(difference(pixelsOf(shot.image), await session.display.pixels())).toBeNull();

    const click = { session: session.id, observation: shot.data.observation, x: 90, y: 100 };
    expect(await agent.run("click", click)).toEqual({ ok: true, isError: false, data: { dispatched: true } });
    expect(await agent.run("click", click)).toMatchObject(
      toolError("observation_stale", {
        hint: expect.any(String),
        details: { reason: "used", dispatched: false },
      }),
    );
    expect(await agent.run("click", { ...click, x: "left" })).toMatchObject(
      toolError("usage", { message: expect.stringMatching(/^x: expected number/) }),
    );
    expect((await events.take()).filter(({ type }) => type === "ButtonPress")).toMatchObject([
      { x: 90, y: 100 },
    ]);
    expect(await agent.run("screenshot", { session: session.id, format: "jpeg" })).toMatchObject({
      mimeType: "image/jpeg",
    });
  },
);

test("gives content alone to a host that would show structuredContent in place of the image", async ({
  cli,
  connect,
}) => {
  const { id } = await connect(...plainApp());
  const name = "codex-mcp-client";
  const agents = await Promise.all([
    owned(Agent.start(cli, [], { name })),
    owned(Agent.start(cli, [], { name, client: { versionNegotiation: { mode: "auto" } } })),
    owned(Agent.start(cli, ["--plain-results"])),
  ]);
  for (const { client } of agents) {
    expect(JSON.stringify(await client.listTools())).not.toContain("outputSchema");
    const result = await client.callTool({ name: "screenshot", arguments: { session: id } });
    expect(result.structuredContent).toBeUndefined();
    expect(result.content).toMatchObject([
      { text: expect.stringContaining('"observation":"o_') },
      { type: "image" },
    ]);
  }
});

test("scales a large screen down, and maps coordinates back", async ({ cli, connect }) => {
  const { session, events } = await openXev(connect, "--size", "2560x1440");
  const agent = await owned(Agent.start(cli, ["--session", session.id]));
  const { observation, image } = await agent.ok("screenshot");
  expect(pixelsOf(image)).toMatchObject({ width: 1280, height: 720 });
  const next = await agent.ok("click", { observation, x: 50, y: 60, screenshot: true });
  expect(pixelsOf(next.image)).toMatchObject({ width: 1280, height: 720 });
  await agent.ok("click", { observation: next.observation, x: 70, y: 40 });
  expect((await events.take()).filter(({ type }) => type === "ButtonPress")).toMatchObject([
    { x: 101, y: 121 },
    { x: 141, y: 81 },
  ]);
  expect(await agent.ok("screenshot", { max_width: 2560 })).toMatchObject({ width: 2560, scale: 1 });
});

test("reports the progress of typing, and stops typing when the call is cancelled", async ({
  cli,
  connect,
}) => {
  const { session, received } = await openXterm(connect);
  const agent = await owned(Agent.start(cli, ["--session", session.id]));
  const text = "abcdefghi\n".repeat(50_000);
  const cancel = new AbortController();
  const reports: { progress: number; total?: number }[] = [];
  const typing = agent.run(
    "type",
    { observation: await agent.observe(), text },
    { signal: cancel.signal, onprogress: (report) => reports.push(report) > 1 && cancel.abort() },
  );
  await expect(typing).rejects.toThrow();
  expect(reports[0]).toMatchObject({ total: text.length });
  expect(reports[1]?.progress).toBeGreaterThan(Number(reports[0]?.progress));

  // Input takes turns, so nothing of the first text can come after this.
  await until(async () => (await agent.run("type", { observation: await agent.observe(), text: "END" })).ok);
  const typed = await until(async () => /^[^E]+(?=END$)/.exec(await received())?.[0]);
  expect(text.startsWith(typed)).toBe(true);
  expect(typed.length).toBeLessThan(text.length / 2);
});

test("types a secret that is in no reply, log, clipboard or broker's environment", async ({
  connect,
  cli,
}) => {
  const secret = "c0rrect-hörse Battery";
  const { session, received } = await openXterm(connect);
  const env = { RDPCLI_SECRET_LOGIN: secret };
  const agent = await owned(Agent.start(cli, ["--session", session.id, "--tools", "all"], { env }));
  expect(agent.client.getInstructions()).toContain("LOGIN");
  const reply = await agent.run("type", { observation: await agent.observe(), secret: "login" });
  expect(reply.data).toEqual({ dispatched: true, confirmed: expect.any(Boolean) });
  await expect.poll(received).toBe(secret);
  expect(await agent.ok("clipboard_get")).toMatchObject({ has_text: false });

  const { id } = await session.display.window("^Recorder$");
  await session.display.run("xdotool", "set_window", "--name", `Hello ${secret.slice(10)}!`, String(id));
  await expect
    .poll(async () => (await agent.ok("windows_list")).windows)
    .toMatchObject([{ title: "Hello [secret]!" }]);
  expect(await session.ok("windows", "list")).toMatchObject({ windows: [{ title: "Hello [secret]!" }] });
  expect(await agent.run("type", { observation: await agent.observe(), secret: "other" })).toMatchObject(
    toolError("not_found", { details: { dispatched: false } }),
  );
  expect(Buffer.concat(agent.stderr) + (await readFile(join(cli.runtimeDir, "broker.log"), "utf8"))).toBe("");

  await session.stop();
  await killBroker(cli);
  await (await owned(Agent.start(cli, [], { env }))).ok("sessions");
  expect(await readFile(`/proc/${await brokerPid(cli)}/environ`, "utf8")).not.toContain("Battery");
});

test("works on controls by name, and masks a secret that a field shows", async ({ cli, connect }) => {
  const saved = join(await scratch(), "saved");
  const form = '"$1" --forms --add-entry=User --add-entry=Token > "$2"';
  const session = await connect(...script(form, locate("zenity"), saved));
  const env = { RDPCLI_SECRET_TOKEN: 'c0rrect "hörse" Battery' };
  const agent = await owned(Agent.start(cli, ["--session", session.id], { env }));
  await agent.ok("wait", { condition: "element", name: "Token", role: "textbox" });
  let view = await agent.ok("snapshot");
  const act = async (name: string, args: object) => {
    view = await agent.ok(name, { ...args, observation: view.observation, snapshot: true });
  };
  await act("set_value", { name: "User", value: "ann" });
  expect(await agent.run("click", { observation: view.observation, name: "Absent" })).toMatchObject(
    toolError("not_found", { message: expect.stringMatching(/^Nothing fits name "Absent"/) }),
  );
  await act("click", { name: "Token", role: "textbox" });
  await act("type", { secret: "TOKEN" });
  expect(view).toMatchObject({ tree: expect.stringContaining('"Token" = "[secret]"'), image: undefined });
  const { matches } = await agent.ok<{ matches: { ref: string }[] }>("find", {
    name: "Token",
    role: "textbox",
  });
  expect(matches).toMatchObject([{ value: "[secret]" }]);
  expect(await agent.ok("read", { ref: matches[0]?.ref })).toMatchObject({ text: "[secret]" });
  await agent.ok("click", { observation: view.observation, name: "OK", until: { condition: "exit" } });
  expect(await readFile(saved, "utf8")).toBe(`ann|${env.RDPCLI_SECRET_TOKEN}\n`);
});

test("serves the MCP Inspector's CLI", { tags: "slow" }, async ({ cli, connect }) => {
  const session = await connect(...plainApp());
  const inspect = async (...args: string[]) => {
    const server = [process.execPath, CLI_PATH, "mcp", "stdio"];
    const env = { ...cli.env, RDPCLI_SESSION: session.id };
    const options = { env, cwd: join(INSPECTOR, "../../@modelcontextprotocol/inspector-cli/build") };
    return JSON.parse(
      (await output(process.execPath, [INSPECTOR, "--cli", ...server, ...args], options)).toString(),
    );
  };
  const call = ["--method", "tools/call", "--tool-name"];
  const [list, shot, refused] = await Promise.all([
    inspect("--method", "tools/list"),
    inspect(...call, "screenshot", "--tool-arg", "max_width=320"),
    inspect(...call, "key", "--tool-arg", "keys=a"),
  ]);
  expect(list.tools).toContainEqual(expect.objectContaining({ name: "click" }));
  expect(pixelsOf(Buffer.from(shot.content[1].data, "base64"))).toMatchObject({
    width: 320,
    height: 200,
  });
  expect(refused).toMatchObject({
    isError: true,
    structuredContent: { error: { code: "observation_required" } },
  });
});

test.for([
  { flags: ["--tools", "everything"], named: "everything" },
  { flags: ["--tools", "admin", "--session", "s_1"], named: "pinned" },
  { flags: ["--tools", "none"], named: "none" },
  { flags: ["--session", ""], named: "empty" },
  { flags: ["--session", "s_1", "--allow-connect"], named: "pinned" },
  { flags: ["--local-root", "absent"], named: "not a folder" },
])("does not start with $flags, and says why on standard error", async ({ flags, named }, { cli }) => {
  const { status, stdout, stderr } = await cli.start(["mcp", "stdio", ...flags]).outcome;
  expect({ status, stdout: stdout.toString(), stderr }).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(named),
  });
});

test("stops typing and ends when its input does, as when its host has crashed", async ({ cli, connect }) => {
  const { session, received } = await openXterm(connect);
  const server = spawn(process.execPath, [CLI_PATH, "mcp", "stdio"], { env: cli.env, cwd: cli.folder });
  onTestFinished(() => void server.kill());
  const send = (id: number, method: string, params: object) =>
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  const clientInfo = { name: "rig", version: "1" };
  send(1, "initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  const text = "abcdefghi\n".repeat(50_000);
  const args = { session: session.id, observation: await session.observe(), text };
  send(2, "tools/call", { name: "type", arguments: args });
  await until(received);
  server.stdin.end();
  expect(await once(server, "exit")).toEqual([0, null]);

  await until(() => session.act("type", "--text", "END").catch(() => false));
  const typed = await until(async () => /^[^E]+(?=END$)/.exec(await received())?.[0]);
  expect(typed.length).toBeLessThan(text.length / 2);
});
