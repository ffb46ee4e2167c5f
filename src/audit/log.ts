import { closeSync, constants, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, RdpError } from "../protocol/errors.ts";
import { logFault } from "../protocol/log.ts";
import {
  type AuditPaths,
  firstHead,
  formatHead,
  type Head,
  readHead,
  seal,
  sha256,
  unseal,
} from "./chain.ts";

export type Facts = { type: string } & Record<string, unknown>;

const { O_APPEND, O_RDWR } = constants;
/** A flush takes longer than the input that it would record, so it follows behind. */
const FLUSH_MS = 200;
const MAX_LINE_BYTES = 8 * 1024 * 1024;

/** Appends to one session's log. Each write opens it by its name, so that one that is gone or locked is noticed. */
export class AuditLog {
  readonly paths: AuditPaths;
  #head: Head | undefined;
  /** Entries that could not be written, which the next one that can be owns up to. */
  #missed = 0;
  #flushing: NodeJS.Timeout | undefined;

  static create(paths: AuditPaths, session: string): AuditLog {
    refusing(() => {
      mkdirSync(dirname(paths.log), { recursive: true, mode: 0o700 });
      writeFileSync(paths.head, formatHead(firstHead(session)), { mode: 0o600, flag: "wx" });
      writeFileSync(paths.log, "", { mode: 0o600, flag: "wx" });
    });
    return new AuditLog(paths);
  }

  constructor(paths: AuditPaths) {
    this.paths = paths;
  }

  /** For what must not happen unrecorded. Gives the entry's number. */
  write(facts: Facts): number {
    return refusing(() => {
      const file = openSync(this.paths.log, O_RDWR | O_APPEND);
      try {
        this.#catchUp(file);
        const { seq } = this.#append(file, { ...facts, missed: this.#missed || undefined });
        this.#missed = 0;
        return seq;
      } finally {
        closeSync(file);
        this.#flushing ??= setTimeout(() => this.#flush(), FLUSH_MS).unref();
      }
    });
  }

  /** For what has happened anyway, such as a takeover, and must not fail for the log's sake. */
  note(facts: Facts): void {
    try {
      this.write(facts);
    } catch (error) {
      if (this.#missed++ === 0) logFault("audit log", error);
    }
  }

  /** A crash or a full disk may have left a line that the head does not know of, whole or torn. */
  #catchUp(file: number): void {
    this.#head ??= readHead(this.paths.head);
    if (!this.#head) throw new Error(`${this.paths.head} is missing or damaged`);
    const head = this.#head;
    const { size } = fstatSync(file);
    if (size === head.bytes) return;
    // Someone has changed it. The chain goes on from where it was, so that this stays plain to see.
    this.#head = { ...head, bytes: size };
    if (size < head.bytes || size - head.bytes > MAX_LINE_BYTES) return;
    const rest = Buffer.alloc(size - head.bytes);
    readSync(file, rest, 0, rest.length, head.bytes);
    const isEnded = rest.includes("\n");
    const last = unseal(isEnded ? rest.subarray(0, -1) : rest, head.hash);
    try {
      if (last?.fits) {
        if (!isEnded) writeFileSync(file, "\n");
        this.#head = { seq: last.entry.seq, hash: last.hash, bytes: isEnded ? size : size + 1 };
      } else if (!isEnded) this.#append(file, { type: "torn", sha256: sha256(rest) }, "\n");
    } catch (error) {
      this.#head = head;
      throw error;
    }
  }

  #append(file: number, facts: Facts, before = ""): Head {
    const { seq, bytes, hash: previous } = this.#head as Head;
    const { line, hash } = seal({ seq: seq + 1, time: new Date().toISOString(), ...facts }, previous);
    const data = Buffer.from(before + line);
    writeFileSync(file, data);
    this.#head = { seq: seq + 1, bytes: bytes + data.length, hash };
    writeFileSync(this.paths.head, formatHead(this.#head), { flag: "r+" });
    return this.#head;
  }

  async #flush(): Promise<void> {
    for (const path of [this.paths.log, this.paths.head]) {
      // Windows flushes only what is open for writing.
      const file = await open(path, "r+").catch(() => undefined);
      await file?.datasync().catch((error) => logFault("audit log", error));
      await file?.close();
    }
    this.#flushing = undefined;
  }
}

function refusing<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new RdpError(
      "audit_broken",
      `The audit log cannot be written, so nothing was done: ${messageOf(error)}.`,
      "Free some space, or put the log back as it was. A new session starts a new log.",
    );
  }
}
