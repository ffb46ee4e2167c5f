// The stored form of an audit log: JSON Lines, each sealed with a hash of itself and of the one before.
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export const AUDIT_VERSION = 1;

export interface Entry {
  seq: number;
  time: string;
  type: string;
  [detail: string]: unknown;
}

/** Where a log ended after its latest write. It is kept beside the log, which alone could not show a lost end. */
export interface Head {
  seq: number;
  bytes: number;
  hash: string;
}

export interface AuditPaths {
  log: string;
  head: string;
  images: string;
}

export function auditFolder(dataFolder: string): string {
  return join(dataFolder, "audit");
}

export function auditPaths(dataFolder: string, session: string): AuditPaths {
  const stem = join(auditFolder(dataFolder), session);
  return { log: `${stem}.jsonl`, head: `${stem}.head`, images: stem };
}

export const sha256 = (data: string | Buffer): string => hash("sha256", data);

/** The chain starts from the session's id, so that one session's log cannot pass for another's. */
export function firstHead(session: string): Head {
  return { seq: 0, bytes: 0, hash: session };
}

export function seal(entry: Entry, previous: string): { line: string; hash: string } {
  const body = JSON.stringify(entry).slice(0, -1);
  const sum = sha256(previous + body);
  return { line: `${body},"hash":"${sum}"}\n`, hash: sum };
}

/** A line without its end. `fits` says whether it is the one that follows `previous`. */
export function unseal(
  line: Buffer,
  previous: string,
): { entry: Entry; hash: string; fits: boolean } | undefined {
  try {
    const { hash: sum, ...entry } = JSON.parse(line.toString());
    if (typeof sum !== "string" || !Number.isInteger(entry.seq)) return undefined;
    const ending = `,"hash":"${sum}"}`;
    const body = line.subarray(0, -ending.length);
    const fits =
      line.toString("utf8", body.length) === ending &&
      sha256(Buffer.concat([Buffer.from(previous), body])) === sum;
    return { entry, hash: sum, fits };
  } catch {
    return undefined;
  }
}

/** Always of one length, so that one write in place replaces it whole. */
export function formatHead(head: Head): string {
  return `${JSON.stringify({ version: AUDIT_VERSION, ...head }).padEnd(159)}\n`;
}

export function readHead(path: string): Head | undefined {
  try {
    const { seq, bytes, hash: sum } = JSON.parse(readFileSync(path, "utf8"));
    return Number.isInteger(seq) && Number.isInteger(bytes) && typeof sum === "string"
      ? { seq, bytes, hash: sum }
      : undefined;
  } catch {
    return undefined;
  }
}
