import { type RowEntry, readJournal, rowAddress, type StepEntry } from "./journal.ts";
import type { LedgerName } from "./ledger.ts";

export interface Row extends Pick<RowEntry, "loop" | "key" | "elapsed_ms" | "results" | "error"> {
  state: "pending" | "done" | "skipped" | "failed" | "uncertain";
  ledger?: LedgerName;
}

/** Goes through a journal once. Gives each step to `take`, and resolves to the rows as they stand. */
export async function summarise(path: string, take: (step: StepEntry) => void = () => {}): Promise<Row[]> {
  const rows = new Map<string, Row>();
  /** Steps that were sending, and have not ended. A handler's steps come in between. */
  const open = new Map<string, StepEntry>();
  await readJournal(path, (entry) => {
    if (entry.type === "loop") {
      const { at: loop, ledger, keys } = entry;
      for (const key of keys)
        rows.getOrInsert(rowAddress(loop, key), { loop, key, ledger, state: "pending" });
    } else if (entry.type === "row") {
      const { loop, key, state, elapsed_ms, results, error } = entry;
      const row = rows.get(rowAddress(loop, key));
      if (row)
        Object.assign(row, { state: state === "started" ? "pending" : state, elapsed_ms, results, error });
    } else if (entry.state === "sending") {
      open.set(entry.at, entry);
    } else {
      open.delete(entry.at);
      take(entry);
    }
  });
  for (const step of open.values()) take(step);
  return [...rows.values()];
}
