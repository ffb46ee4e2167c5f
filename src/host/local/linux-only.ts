import { RdpError } from "../../protocol/errors.ts";

/** Refuses what runs apps or displays on this machine, where that is not Linux. */
export function requireLinux(what: string, instead: string, platform = process.platform): void {
  if (platform === "linux") return;
  throw new RdpError("unsupported", `${what} needs Linux on this machine.`, instead, {
    reason: "needs_linux",
  });
}
