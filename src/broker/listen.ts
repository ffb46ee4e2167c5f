import { once } from "node:events";
import { lstatSync, rmSync } from "node:fs";
import { connect, type Server } from "node:net";
import lockfile from "proper-lockfile";
import { socketPath } from "../protocol/runtime-folder.ts";

/** The lock is held for a few milliseconds, and one that a killed process left is broken after `stale`. */
const LOCKING = { realpath: false, stale: 3000, retries: { retries: 400, factor: 1, minTimeout: 15 } };

/**
 * Listens on the folder's socket, unless a live broker does. Resolves to the way to give the socket up,
 * or to undefined.
 */
export async function claimSocket(server: Server, folder: string): Promise<(() => void) | undefined> {
  const path = socketPath(folder);
  // Without the lock, two brokers could each find the file dead, and the second remove the first one's.
  const unlock = await lockfile.lock(path, LOCKING);
  try {
    if (await answers(path)) return undefined;
    rmSync(path, { force: true });
    await once(server.listen({ path, backlog: 4096 }), "listening");
  } finally {
    await unlock();
  }
  const ours = identityOf(path);
  // Not `server.close()`, which would remove the file even if it is by now a successor's.
  return () => identityOf(path) === ours && rmSync(path, { force: true });
}

function identityOf(path: string): string {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.mtimeMs}`;
}

async function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
