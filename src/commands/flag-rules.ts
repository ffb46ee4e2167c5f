import { RdpError } from "../protocol/errors.ts";
import { flagName } from "../protocol/manifest.ts";

/** A flag that has no effect is more likely a mistake than a wish to have it ignored. */
export function forbid(flags: Record<string, unknown>, group: object, because: string): void {
  const given = Object.keys(group).find((name) => flags[name] !== undefined);
  if (given)
    throw new RdpError("usage", `${flagName(given)} does not go with ${because}.`, "Leave out one of them.");
}

export function missing(what: string): never {
  throw new RdpError("usage", `${what} is required.`, "See the command's --help.");
}
