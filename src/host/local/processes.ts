import { readFileSync } from "node:fs";

/** Tells a process from a later one with its id, which only Linux can. Undefined if it is gone. */
export function birthOf(pid: number, platform = process.platform): string | undefined {
  try {
    if (platform !== "linux") return pid > 0 && process.kill(pid, 0) ? "alive" : undefined;
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ");
    return fields[0] === "Z" ? undefined : fields[19];
  } catch {
    return undefined;
  }
}
