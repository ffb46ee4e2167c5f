import { lstatSync, mkdirSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, RdpError } from "./errors.ts";

const HINT = "Set RDPCLI_RUNTIME_DIR to a short path that only you can write to.";
/** The shortest `sun_path` among the systems that Node runs on, less its NUL. */
const MAX_SOCKET_PATH_BYTES = 103;

/** The default ignores TMPDIR and XDG_RUNTIME_DIR, which differ between a terminal, cron and an SSH login. */
export function runtimeFolder(chosen: string | undefined): string {
  return chosen ? resolve(chosen) : `/tmp/rdp-cli-${process.getuid?.()}`;
}

/** Makes the folder of the broker's socket, and checks that no other user could have put a socket in it. */
export function openRuntimeFolder(chosen: string | undefined = process.env.RDPCLI_RUNTIME_DIR): string {
  const folder = runtimeFolder(chosen);
  if (Buffer.byteLength(socketPath(folder)) > MAX_SOCKET_PATH_BYTES) {
    throw new RdpError("usage", `The path ${folder} is too long to hold a socket.`, HINT);
  }
  let stats: Stats;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // In /tmp, a link under the default name could be anyone's.
    stats = chosen ? statSync(folder) : lstatSync(folder);
  } catch (error) {
    throw new RdpError("permission_denied", `Cannot make the runtime folder: ${messageOf(error)}`, HINT);
  }
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o022) {
    throw new RdpError("permission_denied", `Other users can write to the runtime folder ${folder}.`, HINT);
  }
  return folder;
}

export function socketPath(folder: string): string {
  return join(folder, "broker.sock");
}

export function logPath(folder: string): string {
  return join(folder, "broker.log");
}
