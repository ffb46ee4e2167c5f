import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { birthOf } from "../../host/local/processes.ts";
import { RdpError, systemCode } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { LineWriter, storing } from "./json-lines.ts";

export interface LedgerEntry {
  key: string;
  /** `uncertain` is written before a commit is sent, so that it is what a crash leaves. */
  state: "started" | "uncertain" | "done" | "failed";
  /** The run that may go on in the middle of this row, if any. */
  run?: string;
  /** A digest of each value that went into the row, by its reference. */
  prints?: Record<string, string>;
  results?: Arguments;
}

/** Rows count as the same only within one of these. */
export interface LedgerName {
  flow: string;
  loop?: string;
  /** From `flow run --ledger`. */
  label?: string;
  host: string;
}

/** What has become of each row, across runs. One run has it at a time. */
export class Ledger {
  static readonly #held = new Set<string>();
  readonly #path: string;
  readonly #rows = new Map<string, LedgerEntry>();
  #writer: LineWriter<LedgerEntry> | undefined;

  static async open(dataFolder: string, name: LedgerName): Promise<Ledger> {
    const { flow, loop, label, host } = name;
    const digest = createHash("sha256")
      .update(JSON.stringify([flow, loop, label, host]))
      .digest("hex");
    const ledger = new Ledger(join(dataFolder, "ledgers", `${flow}-${digest.slice(0, 16)}.jsonl`));
    try {
      ledger.#writer = await LineWriter.open(ledger.#path, name, (entry: LedgerEntry) =>
        ledger.#rows.set(entry.key, entry),
      );
      return ledger;
    } catch (error) {
      ledger.close();
      throw error;
    }
  }

  private constructor(path: string) {
    this.#path = path;
    if (Ledger.#held.has(path) || !storing(() => claim(`${path}.lock`))) {
      throw new RdpError(
        "busy",
        `Another run is entering rows of the ledger ${path}.`,
        "Wait for it; `flow runs` lists the runs.",
      );
    }
    Ledger.#held.add(path);
  }

  get(key: string): LedgerEntry | undefined {
    return this.#rows.get(key);
  }

  set(entry: LedgerEntry): void {
    this.#writer?.append(entry);
    if (entry.state === "uncertain") this.#writer?.flush();
    this.#rows.set(entry.key, entry);
  }

  /** Takes someone's word for a row. One that is done is opened again only if its values have changed. */
  decide(key: string, state: "done" | "failed", hasChanged: boolean): void {
    const entry = this.get(key);
    if (entry?.state === "done" && state === "failed" && !hasChanged)
      throw new RdpError(
        "already_exists",
        `The row ${JSON.stringify(key)} has been entered since.`,
        "Leave it so.",
      );
    this.set({ key, state, prints: hasChanged ? undefined : entry?.prints, results: entry?.results });
    this.#writer?.flush();
  }

  close(): void {
    this.#writer?.close();
    Ledger.#held.delete(this.#path);
    rmSync(`${this.#path}.lock`, { force: true });
  }
}

/** Brokers may share a data folder. A lock that went by its age would keep a rerun waiting after a crash. */
function claim(lock: string): boolean {
  mkdirSync(dirname(lock), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(lock, `${process.pid} ${birthOf(process.pid)}`, { flag: "wx", mode: 0o600 });
    return true;
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  }
  const [pid, birth] = readFileSync(lock, "utf8").split(" ");
  if (Number(pid) !== process.pid && birth !== undefined && birthOf(Number(pid)) === birth) return false;
  rmSync(lock);
  return claim(lock);
}
