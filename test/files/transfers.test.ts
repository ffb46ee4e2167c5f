import { randomBytes } from "node:crypto";
import { stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { FileRoot } from "../../src/files/file-root.ts";
import { Transfers } from "../../src/files/transfers.ts";
import { reach } from "../../src/host/destination.ts";
import { withFile } from "../../src/host/file-system.ts";
import { Keyring } from "../../src/host/ssh/keyring.ts";
import { newId } from "../../src/session/ids.ts";
import { readTree, rewriteUnseen, shown } from "../e2e/file-roots.ts";
import { scratch, test } from "../e2e/fixtures.ts";
import type { Sshd } from "../rig/sshd.ts";

const { signal } = new AbortController();
const CONTENT = randomBytes(1_000_000);
const wish = (path: string) => ({ path, overwrite: false, umask: 0o022 });

async function openTransfers({ port, user, home, clientKey, knownHosts }: Sshd) {
  const ssh = { host: "127.0.0.1", port, user, ssh_key: clientKey, ssh_known_hosts: knownHosts };
  const caller = { cwd: home, umask: 0o022, env: { HOME: home } };
  const host = await reach({ caller, ssh }, new Keyring(), undefined, signal);
  const root = new FileRoot({
    path: await scratch(),
    isDefault: false,
    connect: () => host.openFiles(signal),
  });
  const transfers = new Transfers(root, {
    hostName: host.name,
    sessionId: newId("s", 6),
    dataFolder: await scratch(),
    newId: () => newId("t", 8),
  });
  onTestFinished(async () => {
    await transfers.close();
    root.close();
    host.close();
  });
  return { root, transfers };
}

test("a stream is uploaded only if it has just the size that was stated", async ({ sshd }) => {
  const { root, transfers } = await openTransfers(sshd);
  const upload = async (name: string, size: number) => {
    const body = Readable.from([CONTENT.subarray(0, 7), CONTENT.subarray(7)]);
    await (await transfers.upload({ body, size }, wish(name), signal)).wait(signal);
  };
  await upload("exact", CONTENT.length);
  await expect(upload("short", CONTENT.length + 1)).rejects.toMatchObject({ code: "not_delivered" });
  await expect(upload("long", CONTENT.length - 1)).rejects.toMatchObject({ code: "not_delivered" });
  expect(await readTree(root.path)).toEqual({ exact: shown(CONTENT) });
});

test("a fifth transfer waits its turn, and silent streams can be cancelled", async ({ sshd }) => {
  const { root, transfers } = await openTransfers(sshd);
  const start = (name: string, body: Readable) => transfers.upload({ body, size: 4 }, wish(name), signal);
  const silent = await Promise.all(["a", "b", "c", "d"].map((name) => start(name, new PassThrough())));
  const fifth = await start("e", Readable.from([Buffer.from("last")]));
  expect(fifth.record.state).toBe("queued");
  await Promise.all(silent.map((transfer) => transfer.cancel(signal)));
  await fifth.wait(signal);
  expect(await readTree(root.path)).toEqual({ e: "last" });
});

test("a file that is read as a stream arrives whole, or fails if it changes", async ({ sshd }) => {
  const { root, transfers } = await openTransfers(sshd);
  await writeFile(join(root.path, "file"), CONTENT);
  expect(shown(await buffer((await transfers.read("file", signal)).body))).toBe(shown(CONTENT));
  const { body } = await transfers.read("file", signal);
  await rewriteUnseen(join(root.path, "file"));
  await expect(buffer(body)).rejects.toMatchObject({ details: { reason: "source_changed" } });
});

test("a download does not end while the app could be between two writes", async ({ sshd }) => {
  const { root, transfers } = await openTransfers(sshd);
  await root.files(signal);
  const savedAt = performance.now();
  await writeFile(join(root.path, "file"), "the first half");
  await (await transfers.download(join(await scratch(), "copy"), wish("file"), signal)).wait(signal);
  expect(performance.now() - savedAt).toBeGreaterThan(250);
});

test("SFTP counts sizes and positions past 4 GiB", async ({ sshd }) => {
  const { root } = await openTransfers(sshd);
  const [files, path, position] = [await root.files(signal), join(root.path, "sparse"), 2 ** 32 + 5];
  await withFile(files.open(path, "create"), (file) => file.write(Buffer.from("far"), position));
  const read = Buffer.alloc(3);
  await withFile(files.open(path, "read"), (file) => file.read(read, position));
  expect([`${read}`, (await files.stat(path))?.size, (await stat(path)).size]).toEqual([
    "far",
    position + 3,
    position + 3,
  ]);
});
