import { lstatSync, mkdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, resolve, win32 } from "node:path";
import { socketPath } from "./broker-address.ts";
import { holds } from "./caller-paths.ts";
import { messageOf, RdpError } from "./errors.ts";

const HINT = "Set RDPCLI_RUNTIME_DIR to a short path that only you can write to.";
/** The shortest `sun_path` among the systems that Node runs on, less its NUL. */
const MAX_SOCKET_PATH_BYTES = 103;

const windowsProfile = (): string => process.getBuiltinModule("node:os").userInfo().homedir;

/** The default ignores TMPDIR and XDG_RUNTIME_DIR, which differ between a terminal, cron and an SSH login. */
export function runtimeFolder(chosen: string | undefined): string {
  if (chosen) return resolve(chosen);
  if (process.platform === "win32") return join(windowsProfile(), "AppData", "Local", "rdp-cli");
  return `/tmp/rdp-cli-${process.getuid?.()}`;
}

/** Makes the folder of the broker's socket, and checks that no other user could have put a socket in it. */
export function openRuntimeFolder(chosen: string | undefined = process.env.RDPCLI_RUNTIME_DIR): string {
  const folder = runtimeFolder(chosen);
  const isWindows = process.platform === "win32";
  if (!isWindows && Buffer.byteLength(socketPath(folder)) > MAX_SOCKET_PATH_BYTES) {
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
  if (isWindows) checkInProfile(realpathSync.native(folder), realpathSync.native(windowsProfile()));
  else if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o022) {
    throw new RdpError("permission_denied", `Other users can write to the runtime folder ${folder}.`, HINT);
  }
  return folder;
}

/** Node cannot read who may open a folder on Windows. A user's profile is closed to others, and most other places are not. */
export function checkInProfile(folder: string, profile: string): void {
  if (holds(profile, folder, win32)) return;
  throw new RdpError(
    "permission_denied",
    `Other users may be able to read the runtime folder ${folder}.`,
    `Set RDPCLI_RUNTIME_DIR to a folder in ${profile}.`,
  );
}

export function logPath(folder: string): string {
  return join(folder, "broker.log");
}
