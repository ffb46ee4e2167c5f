import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { connect, type Server } from "node:net";
import lockfile from "proper-lockfile";
import {
  type BrokerAddress,
  brokerAddress,
  type PipeNote,
  pipeNotePath,
  socketPath,
} from "../protocol/broker-address.ts";

/** The lock is held for a few milliseconds, and one that a killed process left is broken after `stale`. */
const LOCKING = { realpath: false, stale: 3000, retries: { retries: 400, factor: 1, minTimeout: 15 } };

/** Where a new broker is to listen. */
export function newAddress(folder: string): BrokerAddress | PipeNote {
  if (process.platform !== "win32") return { path: socketPath(folder) };
  const path = `\\\\.\\pipe\\rdp-cli-${randomUUID()}`;
  return { version: 1, pid: process.pid, path, clientKey: randomUUID(), brokerKey: randomUUID() };
}

/** Listens, unless a live broker has the folder. Resolves to the way to give the folder up, or to undefined. */
export async function claimFolder(
  server: Server,
  folder: string,
  address: BrokerAddress | PipeNote,
): Promise<(() => void) | undefined> {
  const isPipe = "pid" in address;
  const file = isPipe ? pipeNotePath(folder) : address.path;
  // Without the lock, two brokers could each find the file dead, and the second remove the first one's.
  const unlock = await lockfile.lock(file, LOCKING);
  try {
    const present = brokerAddress(folder);
    if (present && (await answers(present.path))) return undefined;
    rmSync(file, { force: true });
    await once(server.listen({ path: address.path, backlog: 4096 }), "listening");
    if (isPipe) writeFileSync(file, JSON.stringify(address));
  } finally {
    await unlock();
  }
  const ours = identityOf(file);
  // Not `server.close()`, which would remove the file even if it is by now a successor's.
  return () => identityOf(file) === ours && rmSync(file, { force: true });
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
