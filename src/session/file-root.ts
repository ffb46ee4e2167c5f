import { posix } from "node:path";
import type { RootOptions } from "../files/file-root.ts";
import { pathWord, type Shell } from "../host/shell.ts";
import { RdpError } from "../protocol/errors.ts";

/** Finds the folder that the user named, which is never created, or else names one for the session. */
export async function resolveFileRoot(
  shell: Shell,
  path: string | undefined,
  sessionId: string,
  hostName: string,
  signal: AbortSignal,
): Promise<Omit<RootOptions, "connect">> {
  if (path === undefined) {
    const { home = "/" } = await shell.run(`( cd -P "$HOME" 2>/dev/null; say home "$PWD" )`, signal);
    return { path: posix.join(home, ".rdp-cli", "files", sessionId), isDefault: true };
  }
  const word = pathWord(path);
  const { root, found } = await shell.run(
    `( cd -P ${word} 2>/dev/null && say root "$PWD" )
    if [ -d ${word} ]; then say found folder; elif [ -e ${word} ]; then say found file; fi`,
    signal,
  );
  const alias = path.startsWith("/") && !path.includes("..") ? posix.resolve(path) : undefined;
  if (root) return { path: posix.resolve(root), alias, isDefault: false };
  const subject = `The file root ${path} on ${hostName}`;
  if (found === "folder") {
    throw new RdpError(
      "permission_denied",
      `${subject} is closed to this account.`,
      "Check its permissions.",
    );
  }
  const problem = found ? "is not a folder" : "does not exist";
  throw new RdpError(
    "not_found",
    `${subject} ${problem}.`,
    "Make the folder first, or change --linux-file-root.",
  );
}
