import { randomBytes } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI_PATH, Cli } from "../rig/cli.ts";
import { killIfRunning, processesUsing } from "../rig/processes.ts";
import { locate, output } from "../rig/programs.ts";
import { Session } from "../rig/session.ts";
import { SFTP_SERVER, type SshdOptions, startSshd } from "../rig/sshd.ts";
import { plainApp, script } from "./apps.ts";
import { modeOf, openRoot, openSlowRoot, readTree, rewriteUnseen, shown, writeTree } from "./file-roots.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";

const CONTENT = randomBytes(2 * 1024 * 1024);
const host = (options: SshdOptions) => owned(startSshd(options));

/** A script for sshd to run in place of its SFTP server. */
async function wrapper(text: string): Promise<string> {
  const path = join(await scratch(), "sftp");
  await writeFile(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return path;
}

test("the default root is private, made on first use and kept", async ({ connect, sshd }) => {
  const session = await connect(...plainApp());
  const root = join(sshd.home, ".rdp-cli/files", session.id);
  expect(session.connected.file_root).toBe(root);
  await expect(modeOf(root)).rejects.toThrow("ENOENT");
  await session.ok("files", "mkdir", "--path", "made");
  await session.ok("disconnect");
  expect([await modeOf(root), await readTree(root)]).toEqual([0o700, { "made/": "" }]);
});

test("connect --upload puts files where the app starts, before it does", async ({ connect, cli, sshd }) => {
  await writeTree(cli.folder, { "one.txt": "1", "more/two.txt": "2" });
  const app = script(`cat one.txt more/two.txt >seen; exec ${locate("xlogo")}`);
  const { file_root } = (await connect(...app, "--upload", "one.txt", "--upload", "more")).connected;
  expect(await readFile(join(file_root, "seen"), "utf8")).toBe("12");

  await writeFile(join(file_root, "one.txt"), "edited");
  const again = [...app, "--linux-file-root", file_root, "--upload", "one.txt"];
  expect(await cli.run(["connect", ...sshd.flags(), ...again])).toMatchObject(
    failure("already_exists", "one.txt"),
  );
  expect(await readTree(file_root)).toMatchObject({ "one.txt": "edited", seen: "12" });
  await connect(...again, "--overwrite");
  expect(await readTree(file_root)).toMatchObject({ "one.txt": "1" });
});

test("a host without SFTP says so, and its desktop still works", async ({ connect }) => {
  const session = await connect(...plainApp(), ...(await host({ sftp: null })).flags());
  expect(await session.run("files", "list")).toMatchObject(failure("unsupported", "SFTP subsystem"));
  await session.screenshot();
});

test("losing SFTP fails the transfer but not the desktop, and the next command connects anew", async ({
  connect,
}) => {
  const sshd = await host({ sftp: SFTP_SERVER });
  const { session, going, root, local, holdUp } = await openSlowRoot(connect, sshd);
  await writeFile(join(local, "file"), CONTENT);
  const observation = await session.observe();
  const servers = async () =>
    (await processesUsing(sshd.home)).filter(({ command }) => command === SFTP_SERVER);
  expect(await servers()).toEqual([]);

  const { id, ended } = await holdUp(...going("upload").copy("file"));
  for (const { pid } of await servers()) killIfRunning(pid);
  expect(await ended()).toMatchObject({ state: "failed", error: { code: "disconnected" } });
  await session.ok("move", "--x", 5, "--y", 5, "--observation", observation);
  await session.ok("files", "resume", "--transfer-id", id, "--wait");
  expect(await readTree(root)).toEqual({ file: shown(CONTENT) });
});

// A limit on the size of files fails a write as a full disk does, and needs no privileges.
const NO_ROOM = "trap '' XFSZ; ulimit -f 1024";

test("a host with no room keeps its old file, and gets the room back", async ({ connect }) => {
  const sshd = await host({ sftp: await wrapper(`${NO_ROOM}; exec ${SFTP_SERVER}`) });
  const { session, going, around, root } = await openRoot(connect, ...sshd.flags());
  await writeTree(around, { "local/file": CONTENT, "root/file": "old" });
  expect(await session.run(...going("upload").copy("file"), "--overwrite", "--wait")).toMatchObject(
    failure("no_space", join(root, "file")),
  );
  expect(await readTree(root)).toEqual({ file: "old" });
});

test("a download with no room here keeps the old file, and the broker lives", async ({ sshd }) => {
  const cli = await owned(Cli.create());
  const startBroker = ["-c", `${NO_ROOM}; exec "$@"`, "sh", process.execPath, CLI_PATH, "sessions"];
  await output("sh", startBroker, { env: cli.env });
  const { session, going, around, local } = await openRoot((...flags) =>
    owned(Session.connect(cli, [...sshd.flags(), ...flags])),
  );
  await writeTree(around, { "root/file": CONTENT, "local/file": "old" });
  expect(await session.run(...going("download").copy("file"), "--overwrite", "--wait")).toMatchObject(
    failure("no_space", join(local, "file")),
  );
  expect(await readTree(local)).toEqual({ file: "old" });
});

test("a name that the host makes up cannot place a download outside its folder", async ({ connect }) => {
  const forge = `process.stdin.on("data", (d) => process.stdout.write(d.toString("latin1").replaceAll("UP-evil", "../evil"), "latin1"))`;
  const sshd = await host({ sftp: await wrapper(`${SFTP_SERVER} | ${process.execPath} -e '${forge}'`) });
  const { session, going, root, local } = await openRoot(connect, ...sshd.flags());
  await writeTree(root, { "folder/UP-evil": "bait", evil: "evil" });
  expect(await session.run(...going("download").copy("folder"), "--wait")).toMatchObject(
    failure("path_outside_root", "../evil"),
  );
  expect(await readTree(local)).toEqual({});
});

test("with only SFTP to go by, a change is still seen and a resume still works", async ({ connect }) => {
  // The one channel that a connection may have goes to SFTP, which leaves none for `stat` and `sha256sum`.
  const { session, going, root, local, link, holdUp } = await openSlowRoot(
    connect,
    await host({ config: ["MaxSessions 1"] }),
  );
  await writeTree(root, { changing: CONTENT, steady: CONTENT.subarray(1024 * 1024) });
  const changing = await holdUp(...going("download").copy("changing"));
  await rewriteUnseen(join(root, "changing"));
  expect(await changing.ended()).toMatchObject({ error: { details: { reason: "source_changed" } } });

  const steady = await holdUp(...going("download").copy("steady"));
  link.cut();
  await steady.ended();
  const { bytes_reused } = await session.ok("files", "resume", "--transfer-id", steady.id, "--wait");
  expect(bytes_reused).toBeGreaterThan(0);
  expect(await readTree(local)).toEqual({ steady: shown(CONTENT.subarray(1024 * 1024)) });
});

test("--wait draws a bar with rate and time left on a terminal, and nothing elsewhere", async ({
  connect,
  sshd,
  cli,
}) => {
  const { session, going, local } = await openSlowRoot(connect, sshd);
  await writeFile(join(local, "file"), CONTENT);
  const upload = session.args(...going("upload").copy("file"), "--wait", "--overwrite");
  expect(await cli.run(upload)).toMatchObject({ ok: true, stderr: "" });
  const line = [process.execPath, CLI_PATH, ...upload].join(" ");
  const screen = await output(locate("script"), ["-qec", line, "/dev/null"], { env: cli.env });
  expect(screen.toString()).toMatch(
    /\[#+-+\] +\d+% .* of 2\.0 MiB +[\d.]+ [KM]iB\/s +0:\d\d left.*"completed"/s,
  );
});

test("a server that can open few files at once is given no more", async ({ connect }) => {
  const sshd = await host({ sftp: await wrapper(`ulimit -n 32; exec ${SFTP_SERVER}`) });
  const { session, going, root, local } = await openRoot(connect, ...sshd.flags());
  const names = Array.from({ length: 100 }, (_, index) => `folder/${index}/file`);
  await writeTree(local, Object.fromEntries(names.map((name) => [name, name])));
  await session.ok(...going("upload").copy("folder"), "--wait");
  await session.ok(...going("download").copy("folder", "back"), "--wait");
  const sent = await readTree(join(local, "folder"));
  expect([await readTree(join(root, "folder")), await readTree(join(local, "back"))]).toEqual([sent, sent]);
});

test("a server that takes only short writes gets them in order, so that a resume finds no hole", async ({
  connect,
}) => {
  // In its answer about limits, the longest read and write are each 0x3fc00 bytes.
  const shorten = `process.stdin.on("data", (d) => process.stdout.write(d.toString("latin1").replaceAll("\\0\\x03\\xfc\\0", "\\0\\0\\x7c\\0"), "latin1"))`;
  const log = join(await scratch(), "log");
  const sshd = await host({
    sftp: await wrapper(`${SFTP_SERVER} -e -l DEBUG1 2>${log} | ${process.execPath} -e '${shorten}'`),
  });
  const { session, going, root, local } = await openRoot(connect, ...sshd.flags());
  await writeFile(join(local, "file"), CONTENT);
  await session.ok(...going("upload").copy("file"), "--wait");
  expect(await readTree(root)).toEqual({ file: shown(CONTENT) });
  const offsets = [...(await readFile(log, "utf8")).matchAll(/: write .* off (\d+)/g)].map(([, at]) =>
    Number(at),
  );
  expect(offsets.length).toBeGreaterThan(CONTENT.length / 0x7c00);
  expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
});
