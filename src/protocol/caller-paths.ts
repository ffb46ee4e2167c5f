import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Caller } from "./messages.ts";

export function homeOf({ env }: Caller): string {
  return env.HOME ?? env.USERPROFILE ?? homedir();
}

/** A path that the caller gave, as its own shell would read it. */
export function callerPath(caller: Caller, given: string): string {
  return resolve(
    caller.cwd,
    given.replace(/^~(?=\/|$)/, () => homeOf(caller)),
  );
}

/** Where records that outlive the broker are kept. Whoever writes there makes it. */
export function dataFolder(caller: Caller): string {
  return callerPath(caller, caller.env.RDPCLI_DATA_DIR || join(homeOf(caller), ".rdp-cli"));
}
