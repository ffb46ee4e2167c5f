import { homedir } from "node:os";
import nativePaths, { join, resolve, sep } from "node:path";
import { RdpError } from "./errors.ts";
import type { Caller } from "./messages.ts";

export function homeOf({ env }: Caller): string {
  return env.HOME ?? env.USERPROFILE ?? homedir();
}

const unchecked = new WeakMap<Caller, Set<string>>();

/** Marks what an agent said that was not held to its local root, so that it can never serve as a local path. */
export function barAsPaths(caller: Caller, words: Set<string>): void {
  unchecked.set(caller, words);
}

/** A path that the caller gave, as its own shell would read it. */
export function callerPath(caller: Caller, given: string): string {
  if (unchecked.get(caller)?.has(given)) {
    throw new RdpError(
      "policy_denied",
      "An agent may not name a local path with that flag.",
      "Leave it out.",
    );
  }
  return resolve(
    caller.cwd,
    /^~(\/|$)/.test(given.replace(sep, "/")) ? homeOf(caller) + given.slice(1) : given,
  );
}

/** Like `callerPath`, but a path that ends as only a folder's can still does. */
export function callerPathWithEnding(caller: Caller, given: string): string {
  return callerPath(caller, given) + (given.endsWith("/") || given.endsWith(sep) ? "/" : "");
}

/** Whether a path of this machine is the folder or lies below it. */
export function holds(folder: string, path: string, paths = nativePaths): boolean {
  const way = paths.relative(folder, path);
  return way.split(paths.sep)[0] !== ".." && !paths.isAbsolute(way);
}

/** Where records that outlive the broker are kept. Whoever writes there makes it. */
export function dataFolder(caller: Caller): string {
  return callerPath(caller, caller.env.RDPCLI_DATA_DIR || join(homeOf(caller), ".rdp-cli"));
}
