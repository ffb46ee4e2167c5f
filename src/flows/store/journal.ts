import type { ErrorBody } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { LineWriter, readLines } from "./json-lines.ts";
import type { LedgerName } from "./ledger.ts";

export type Cause = Pick<ErrorBody, "code" | "message">;

export interface StepEntry {
  type: "step";
  /** Its place in the run, such as `3["INV-7"].2`. */
  at: string;
  do: string;
  line: number;
  /** `sending` is written before its input goes, and is what a crash leaves. */
  state: "sending" | "done" | "failed" | "uncertain";
  /** A digest of its arguments, by which a resumed run knows it again. */
  print: string;
  /** Which start of the app it met. */
  app: string;
  /** The ids of the dialogs that were open. */
  dialogs: number[];
  sent: boolean;
  started_at: string;
  elapsed_ms?: number;
  result?: Arguments;
  error?: Cause;
  /** A name in the run's folder of screenshots. */
  screenshot?: string;
}

export interface LoopEntry {
  type: "loop";
  at: string;
  ledger?: LedgerName;
  keys: string[];
}

export interface RowEntry {
  type: "row";
  loop: string;
  key: string;
  state: "started" | "done" | "skipped" | "failed" | "uncertain";
  /** `recovering` and `closed` rows are not entered again by this run. */
  stage: "open" | "recovering" | "closed";
  /** A digest of a row that has only its number for a key. */
  print?: string;
  elapsed_ms?: number;
  results?: Arguments;
  error?: Cause;
}

export type Entry = StepEntry | LoopEntry | RowEntry;

export const rowAddress = (loop: string, key: string): string => `${loop}[${JSON.stringify(key)}]`;

export const readJournal = readLines<Entry>;

/** What a run writes as it goes, and what it had done before it was resumed. */
export class Journal {
  readonly #steps = new Map<string, StepEntry>();
  readonly #rows = new Map<string, RowEntry>();
  #writer: LineWriter<Entry> | undefined;
  /** The last before a resumption. */
  lastStep: StepEntry | undefined;

  static async open(path: string): Promise<Journal> {
    const journal = new Journal();
    journal.#writer = await LineWriter.open(path, {}, (entry: Entry) => journal.#recall(entry));
    return journal;
  }

  pastStep(at: string): StepEntry | undefined {
    return this.#steps.get(at);
  }

  pastRow(at: string): RowEntry | undefined {
    return this.#rows.get(at);
  }

  write(entry: Entry): void {
    this.#writer?.append(entry);
    if (entry.type === "step" && entry.state === "sending") this.#writer?.flush();
    if (entry.type === "row") this.#forget(entry);
  }

  close(): void {
    this.#writer?.close();
  }

  #recall(entry: Entry): void {
    if (entry.type === "step") {
      this.#steps.set(entry.at, entry);
      this.lastStep = entry;
    } else if (entry.type === "row") {
      this.#forget(entry);
      this.#rows.set(rowAddress(entry.loop, entry.key), entry);
    }
  }

  /** The steps of a row no longer count once it is closed, or begun anew. */
  #forget({ loop, key, state, stage }: RowEntry): void {
    if (state !== "started" && stage !== "closed") return;
    const at = rowAddress(loop, key);
    const isAgain = state === "started" && this.#rows.has(at);
    for (const past of isAgain ? [this.#steps, this.#rows] : [this.#steps])
      for (const other of past.keys()) if (other.startsWith(`${at}.`)) past.delete(other);
  }
}
