import { expect } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { plainApp } from "./apps.ts";
import { failure, test } from "./fixtures.ts";

const COMMANDS = [
  ...["connect", "status", "sessions", "reconnect", "disconnect", "broker status", "broker stop"],
  ...["screenshot", "click", "move", "mouse down", "mouse up", "drag", "scroll", "key", "type"],
  ...["linux text", "clipboard get", "clipboard set"],
];

test("--version gives the package's version and what is built", async ({ cli }) => {
  expect(await cli.ok(["--version"])).toMatchObject({
    version: manifest.version,
    embedded_ssh: true,
    x11_desktop: true,
    x11_application: true,
    vnc: expect.any(Boolean),
    rdp: expect.any(Boolean),
  });
});

test("--help lists the commands in plain text", async ({ cli }) => {
  const { status, stdout } = await cli.start(["--help"]).outcome;
  expect(status).toBe(0);
  for (const command of COMMANDS)
    expect(stdout.toString()).toMatch(new RegExp(`^ +${command.split(" ")[0]}\\b`, "m"));
});

test.for(COMMANDS)("%s --help shows an example and --timeout-ms", async (command, { cli }) => {
  const { status, stdout } = await cli.start([...command.split(" "), "--help"]).outcome;
  expect(status).toBe(0);
  expect(stdout.toString()).toMatch(new RegExp(`example[^]*rdp-cli ${command}`, "i"));
  expect(stdout.toString()).toContain("--timeout-ms");
});

test("prints one line of JSON and nothing else when its output is not a terminal", async ({ cli }) => {
  const { stdout, stderr } = await cli.start(["sessions"]).outcome;
  expect({ stdout: stdout.toString(), stderr }).toEqual({
    stdout: '{"ok":true,"data":{"sessions":[]}}\n',
    stderr: "",
  });
});

test.for([
  { mistake: "an unknown command", args: ["teleport"], named: "teleport" },
  { mistake: "an unknown flag", args: ["sessions", "--colour"], named: "--colour" },
  { mistake: "a missing session", args: ["status"], named: "session" },
  {
    mistake: "a time-out that is no number",
    args: ["sessions", "--timeout-ms", "soon"],
    named: "timeout-ms",
  },
  { mistake: "no host", args: ["connect", ...plainApp()], named: "--host" },
  {
    mistake: "no application",
    args: ["connect", "--local", "--mode", "application"],
    named: "--application",
  },
  { mistake: "an unknown mode", args: ["connect", "--local", "--mode", "kiosk"], named: "--mode" },
  {
    mistake: "a malformed size",
    args: ["connect", "--local", ...plainApp(), "--size", "big"],
    named: "--size",
  },
])("reports $mistake as wrong usage", async ({ args, named }, { cli }) => {
  expect(await cli.run(args)).toMatchObject(failure("usage", named));
});

test("names a session that does not exist", async ({ cli }) => {
  expect(await cli.run(["status", "--session", "s_absent"])).toMatchObject(
    failure("session_not_found", "s_absent"),
  );
});

test("takes the session from RDPCLI_SESSION, unless --session is given", async ({ cli, connect }) => {
  const session = await connect(...plainApp());
  const connected = { state: "connected", control: "agent" };
  expect(await cli.ok(["status"], { env: { RDPCLI_SESSION: session.id } })).toMatchObject(connected);
  expect(await cli.ok(session.args("status"), { env: { RDPCLI_SESSION: "s_absent" } })).toMatchObject(
    connected,
  );
});

test("lists sessions until they are disconnected", async ({ cli, connect }) => {
  const [first, second] = await Promise.all([connect(...plainApp()), connect(...plainApp())]);
  const listed = async () =>
    (await cli.ok<{ sessions: { session: string }[] }>(["sessions"])).sessions
      .map(({ session }) => session)
      .sort();
  expect(await listed()).toEqual([first.id, second.id].sort());
  expect(first.display.name).not.toBe(second.display.name);

  await first.ok("disconnect");
  expect(await listed()).toEqual([second.id]);
  expect(await first.run("status")).toMatchObject(failure("session_not_found"));
});
