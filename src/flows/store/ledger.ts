import { hash } from "node:crypto";
import { join } from "node:path";
import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { LineWriter } from "./json-lines.ts";
import { takeLock } from "./lock.ts";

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
  readonly #path: string;
  readonly #unlock: () => void;
  readonly #rows = new Map<string, LedgerEntry>();
  #writer: LineWriter<LedgerEntry> | undefined;

  static async open(dataFolder: string, name: LedgerName): Promise<Ledger> {
    const { flow, loop, label, host } = name;
    const digest = hash("sha256", JSON.stringify([flow, loop, label, host]));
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
    const unlock = takeLock(`${path}.lock`);
    if (!unlock) {
      throw new RdpError(
        "busy",
        `Another run is entering rows of the ledger ${path}.`,
        "Wait for it; `flow runs` lists the runs. Runs whose rows are apart may each have a --ledger of their own.",
      );
    }
    this.#path = path;
    this.#unlock = unlock;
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
    this.#unlock();
  }
}
