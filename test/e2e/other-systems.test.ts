// The built client on Linux, told that it is on another system. That runs its own choices, and none of that system's.
import { once } from "node:events";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import type { PipeNote } from "../../src/protocol/broker-address.ts";
import { writeFrame } from "../../src/protocol/frames.ts";
import { PROTOCOL_VERSION } from "../../src/protocol/messages.ts";
import { Cli } from "../rig/cli.ts";
import { locate } from "../rig/programs.ts";
import { application, Session } from "../rig/session.ts";
import { failure, owned, test } from "./fixtures.ts";

/** Here a pipe's name is that of a socket in the working folder, so every process gets the same one. */
async function cliOn(platform: NodeJS.Platform): Promise<Cli> {
  const cli = await owned(Cli.create());
  const preload = join(cli.folder, "pretend.cjs");
  await writeFile(
    preload,
    `Object.defineProperty(process, "platform", { value: "${platform}" });
     process.chdir(__dirname);
     const user = { ...require("node:os").userInfo(), homedir: __dirname };
     require("node:os").userInfo = () => user;`,
  );
  cli.env.NODE_OPTIONS = `--require ${preload}`;
  return cli;
}

const hello = (key?: string) => ({ type: "hello", protocol: PROTOCOL_VERSION, build: "", pid: 1, key });

test("a broker on a named pipe answers only a client that has its key", async () => {
  const cli = await cliOn("win32");
  const { pid } = await cli.ok(["broker", "status"]);
  const note: PipeNote = JSON.parse(await readFile(join(cli.runtimeDir, "broker.pipe"), "utf8"));
  for (const key of [undefined, note.brokerKey]) {
    const socket = connect(join(cli.folder, note.path));
    writeFrame(socket, hello(key));
    expect(await buffer(socket)).toHaveLength(0);
  }
  expect(await cli.ok(["broker", "status"])).toMatchObject({ pid });
});

test("a client sends no command to a pipe whose holder lacks the broker's key", async () => {
  const cli = await cliOn("win32");
  let heard = "";
  const other = createServer((socket) => {
    socket.on("error", () => {}).on("data", (chunk) => (heard += chunk));
    writeFrame(socket, hello("wrong"));
  }).listen(join(cli.folder, "taken"));
  onTestFinished(() => void other.close());
  await once(other, "listening");
  await mkdir(cli.runtimeDir);
  const leaveNote = (pid: number) =>
    writeFile(
      join(cli.runtimeDir, "broker.pipe"),
      JSON.stringify({ pid, path: "taken", brokerKey: "right" }),
    );

  await leaveNote(process.pid);
  expect(await cli.run(["sessions"])).toMatchObject(failure("internal", "does not answer"));
  expect(heard).toContain("hello");
  expect(heard).not.toContain("request");
  await leaveNote(2 ** 30);
  expect(await cli.ok(["sessions"])).toEqual({ sessions: [] });
});

test("as on macOS, what needs Linux says so, and a download leaves out a name's twin", async ({ sshd }) => {
  const cli = await cliOn("darwin");
  const terminal = application(locate("xterm"));
  for (const flags of [
    ["--local", ...terminal],
    [...sshd.flags(), ...terminal, "--display-host", "local"],
    ["--protocol", "rdp", "--host", "127.0.0.1", "--port", String(sshd.port), "--user", "ann"],
  ])
    expect(await cli.run(["connect", ...flags])).toMatchObject(failure("unsupported", "needs Linux"));

  const session = await owned(Session.connect(cli, [...sshd.flags(), ...terminal]));
  await mkdir(session.connected.file_root, { recursive: true });
  for (const name of ["Notes", "notes"]) await writeFile(join(session.connected.file_root, name), name);
  expect(await session.ok("files", "download", "--path", ".", "--local", "copy", "--wait")).toMatchObject({
    skipped: [{ path: "notes", reason: expect.stringContaining("from Notes") }],
  });
  expect(await readdir(join(cli.folder, "copy"))).toEqual(["Notes"]);
});

test("an older Node is told so in one line", async ({ cli }) => {
  const preload = join(cli.folder, "older.cjs");
  await writeFile(preload, 'Object.defineProperty(process.versions, "node", { value: "24.1.0" });');
  expect(await cli.start(["sessions"], { env: { NODE_OPTIONS: `-r ${preload}` } }).outcome).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^rdp-cli needs Node 26 or later.*\n$/),
  });
});
