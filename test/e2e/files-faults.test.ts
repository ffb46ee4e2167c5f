import { randomBytes } from "node:crypto";
import { open, readdir, readFile, rename, symlink, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { isRunning } from "../rig/processes.ts";
import type { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import {
  DIRECTIONS,
  HELD_AT,
  modeOf,
  openRoot,
  openSlowRoot,
  ROUTES,
  readTree,
  rewriteUnseen,
  shown,
  type TransferStatus,
  writeTree,
} from "./file-roots.ts";
import { failure, openDesktop, test } from "./fixtures.ts";

const CONTENT = randomBytes(2 * 1024 * 1024);

const resume = (session: Session, id: string) =>
  session.run<TransferStatus>("files", "resume", "--transfer-id", id, "--wait");

async function partialIn(folder: string): Promise<string> {
  const [name] = (await readdir(folder)).filter((entry) => entry.endsWith(".part"));
  return join(folder, String(name));
}

describe.for(DIRECTIONS)("%s", (direction) => {
  test("while it runs the old file stands and the copy is private, and a cancel leaves nothing", async ({
    connect,
    sshd,
  }) => {
    const { session, going, holdUp } = await openSlowRoot(connect, sshd);
    const { from, to, copy } = going(direction);
    await writeFile(join(from, "file"), "");
    await truncate(join(from, "file"), 2 ** 30);
    await writeFile(join(to, "file"), "old");
    const { id, goOn } = await holdUp(...copy("file"), "--overwrite");
    goOn();
    expect(await modeOf(await partialIn(to))).toBe(0o600);
    expect(await session.ok("files", "list")).toMatchObject({ entries: [{ name: "file" }] });
    expect(await session.run("disconnect")).toMatchObject(failure("busy", id));

    expect(await session.ok("files", "cancel", "--transfer-id", id)).toMatchObject({ state: "cancelled" });
    expect(await readTree(to)).toEqual({ file: "old" });

    const late = await session.run("files", "resume", "--transfer-id", id, "--wait", "--timeout-ms", 500);
    expect(late).toMatchObject(failure("timeout", /\w/, { transfer_id: id, state: "running" }));
    await until(async () => (await readdir(to)).length === 2);
    await session.ok("disconnect", "--force");
    expect(await readTree(to)).toEqual({ file: "old" });
  });

  test("a name that is taken meanwhile is left alone, and of two rivals one wins whole", async ({
    connect,
    sshd,
  }) => {
    const { session, going, holdUp } = await openSlowRoot(connect, sshd);
    const { from, to, copy } = going(direction);
    const rivals = { a: randomBytes(400_000), b: randomBytes(400_000) };
    await writeTree(from, { file: CONTENT, ...rivals });
    const { ended } = await holdUp(...copy("file"));
    await writeFile(join(to, "file"), "newcomer", { flag: "wx" });
    expect(await ended()).toMatchObject({ state: "failed", error: { code: "already_exists" } });

    const [a, b] = await Promise.all(["a", "b"].map((name) => session.run(...copy(name, "prize"), "--wait")));
    expect(a?.ok ? b : a).toMatchObject(failure("already_exists"));
    expect(await readTree(to)).toEqual({ file: "newcomer", prize: shown(a?.ok ? rivals.a : rivals.b) });
  });

  test("a source that changes fails it, even with the same size and time", async ({ connect, sshd }) => {
    const { going, holdUp } = await openSlowRoot(connect, sshd);
    const { from, to, copy } = going(direction);
    await writeFile(join(from, "file"), CONTENT);
    const { ended } = await holdUp(...copy("file"));
    await rewriteUnseen(join(from, "file"));
    expect(await ended()).toMatchObject({
      state: "failed",
      error: { details: { reason: "source_changed" } },
    });
    expect(await readTree(to)).toEqual({});
  });

  test("after a cut link it fails, and resumes without sending again what had arrived", async ({
    connect,
    sshd,
  }) => {
    const { session, going, link, carried, holdUp } = await openSlowRoot(connect, sshd);
    const { from, to, copy } = going(direction);
    await writeTree(from, { "folder/big": CONTENT, "folder/small": "small" });
    const { id, ended } = await holdUp(...copy("folder"));
    link.cut();
    expect(await ended()).toMatchObject({ state: "failed", error: { code: "disconnected" } });
    expect(await readdir(to)).not.toContain("folder");

    const before = carried();
    const { data } = await resume(session, id);
    expect(data?.bytes_reused).toBeGreaterThan(HELD_AT / 2);
    expect(carried() - before).toBeLessThan(CONTENT.length - HELD_AT / 3);
    expect(await readTree(to)).toEqual({ "folder/big": shown(CONTENT), "folder/small": "small" });
  });

  test("a resume trusts neither the partial, nor the source, nor the file to be replaced", async ({
    connect,
    sshd,
  }) => {
    const { session, going, link, holdUp } = await openSlowRoot(connect, sshd);
    const { from, to, copy } = going(direction);
    await writeFile(join(from, "file"), CONTENT);
    const interrupted = async () => {
      const { id, ended } = await holdUp(...copy("file"), "--overwrite");
      link.cut();
      await ended();
      return id;
    };

    const damaged = await interrupted();
    await rewriteUnseen(await partialIn(to));
    expect(await resume(session, damaged)).toMatchObject({ data: { state: "completed", bytes_reused: 0 } });
    const outdated = await interrupted();
    await rewriteUnseen(join(from, "file"));
    expect(await resume(session, outdated)).toMatchObject(failure("busy", "changed"));
    expect(await readTree(to)).toEqual({ file: shown(CONTENT) });

    const overtaken = await interrupted();
    await writeFile(join(to, "file"), "saved since");
    expect(await resume(session, overtaken)).toMatchObject(failure("already_exists", "has changed"));
    await session.ok("files", "cancel", "--transfer-id", overtaken);
    expect(await readTree(to)).toEqual({ file: "saved since" });
  });
});

test("a new session resumes what a killed broker left, and sweeps away what is a week old", async ({
  connect,
  sshd,
  cli,
}) => {
  const desktop = await openDesktop();
  const { session, going, reopen, root, link, holdUp } = await openSlowRoot(connect, sshd, ...desktop.flags);
  const { from, copy } = going("upload");
  await writeTree(from, { file: CONTENT, stale: CONTENT, done: "done" });
  await session.ok(...copy("done"), "--wait");
  const stale = await holdUp(...copy("stale"));
  link.cut();
  await stale.ended();
  const wanted = await holdUp(...copy("file"));
  const { pid } = await cli.ok<{ pid: number }>(["broker", "status"]);
  process.kill(pid, "SIGKILL");
  await until(async () => !(await isRunning(pid)));

  const records = join(String(cli.env.RDPCLI_DATA_DIR), "transfers");
  const record = join(records, `${stale.id}.${pid}.json`);
  expect([await modeOf(records), await modeOf(record)]).toEqual([0o700, 0o600]);
  await writeFile(record, JSON.stringify({ ...JSON.parse(await readFile(record, "utf8")), savedAt: 0 }));

  const next = await reopen();
  await until(async () => (await readdir(root)).length === 2);
  const { transfers } = await next.ok<{ transfers: TransferStatus[] }>("files", "status");
  expect(transfers.map(({ state }) => state).sort()).toEqual(["completed", "failed"]);
  expect((await resume(next, wanted.id)).data?.bytes_reused).toBeGreaterThan(0);
  expect(await readTree(root)).toEqual({ file: shown(CONTENT), done: "done" });
});

test("a folder that becomes a link out of the root during an upload gets nothing", async ({
  connect,
  sshd,
}) => {
  const { going, root, around, holdUp } = await openSlowRoot(connect, sshd);
  await writeTree(around, { "local/file": CONTENT, "root/inbox/": "", "outside/": "" });
  const { ended } = await holdUp(...going("upload").copy("file", "inbox/file"));
  await rename(join(root, "inbox"), join(root, "moved"));
  await symlink("../outside", join(root, "inbox"));
  expect(await ended()).toMatchObject({ state: "failed", error: { code: "path_outside_root" } });
  expect(await readTree(join(around, "outside"))).toEqual({});
});

test.for(ROUTES)(
  "a file that is being saved in place never arrives mixed, $route",
  async ({ flags }, { connect }) => {
    const { session, going, root, local } = await openRoot(connect, ...flags);
    const HALF = 4096;
    await writeFile(join(root, "file"), Buffer.alloc(2 * HALF));
    const file = await open(join(root, "file"), "r+");
    let isSaving = true;
    const saving = (async () => {
      // The halves always differ, so a copy that completes is a mix.
      for (let save = 1; isSaving; save++) await file.write(Buffer.alloc(HALF, 1 + (save % 255)), 0, HALF, 0);
    })();
    const result = await session.run(...going("download").copy("file"), "--wait");
    isSaving = false;
    await saving.finally(() => file.close());
    expect(result).toMatchObject(failure("busy", "changed"));
    expect(await readTree(local)).toEqual({});
  },
);

test.for(DIRECTIONS)(
  "an %s with --overwrite does not replace what was saved while it ran",
  async (direction, { connect, sshd }) => {
    const { going, holdUp } = await openSlowRoot(connect, sshd);
    const { from, to, copy } = going(direction);
    await Promise.all([writeFile(join(from, "file"), CONTENT), writeFile(join(to, "file"), "old")]);
    const { ended } = await holdUp(...copy("file"), "--overwrite");
    await writeFile(join(to, "file"), "new");
    expect(await ended()).toMatchObject({
      state: "failed",
      error: { details: { reason: "target_changed" } },
    });
    expect(await readTree(to)).toEqual({ file: "new" });
  },
);

test("a failure from before the wait is reported once, and its folder cannot be moved away", async ({
  connect,
  sshd,
}) => {
  const { session, link, root, going, holdUp } = await openSlowRoot(connect, sshd);
  const { from, copy } = going("upload");
  await Promise.all([writeFile(join(from, "file"), CONTENT), writeTree(root, { "in/": "" })]);
  const { id, ended } = await holdUp(...copy("file", "in/file"));
  link.cut();
  expect(await ended()).toMatchObject({ state: "failed" });

  const wait = ["wait", "--condition", "transfer"];
  expect(await session.run(...wait)).toMatchObject(failure("disconnected", /\w/, { transfer_id: id }));
  expect(await session.ok(...wait)).toMatchObject({ transfer_ids: [] });
  const move = ["files", "move", "--path", "in", "--to", "out"];
  expect(await session.run(...move)).toMatchObject(failure("busy", id));
  await session.ok("files", "cancel", "--transfer-id", id);
  await session.ok(...move);
  expect(await readTree(root)).toEqual({ "out/": "" });
});

test.for(ROUTES)(
  "a link is not moved onto the file that it leads to, $route",
  async ({ flags }, { connect }) => {
    const { session, root } = await openRoot(connect, ...flags);
    await Promise.all([writeFile(join(root, "file"), "kept"), symlink("file", join(root, "link"))]);
    expect(await session.run("files", "move", "--path", "link", "--to", "file", "--overwrite")).toMatchObject(
      failure("usage", "destroy"),
    );
    expect(await readTree(root)).toEqual({ file: "kept", link: "-> file" });
  },
);
