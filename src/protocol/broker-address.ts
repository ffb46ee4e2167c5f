import { readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * A socket is guarded by its folder. A named pipe has none: every user can list its name, and take it once it is free.
 * So each side of one shows the other a key, which is new with each broker and known only from the private folder.
 */
export interface BrokerAddress {
  path: string;
  clientKey?: string;
  brokerKey?: string;
}

/** What a broker on Windows writes to `pipeNotePath`. */
export interface PipeNote extends Required<BrokerAddress> {
  version: 1;
  pid: number;
}

export function socketPath(folder: string): string {
  return join(folder, "broker.sock");
}

export function pipeNotePath(folder: string): string {
  return join(folder, "broker.pipe");
}

/** Where the folder's broker would be. Undefined if it is known that there is none. */
export function brokerAddress(folder: string): BrokerAddress | undefined {
  if (process.platform !== "win32") return { path: socketPath(folder) };
  try {
    const note: PipeNote = JSON.parse(readFileSync(pipeNotePath(folder), "utf8"));
    // Whoever has the pipe of a killed broker is not even called.
    process.kill(note.pid, 0);
    return note;
  } catch {
    return undefined;
  }
}
