// Brokers may share a data folder. Node reaches the system's file locks only through SQLite, and only those end with
// their process, however it ends. A lock's file is never removed, or two holders could each have one of their own.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { storing } from "./json-lines.ts";

const SQLITE_BUSY = 5;
/** Long enough for someone who only looks. */
const PATIENCE_MS = 100;

/** Gives the way to let go, or undefined if it is held. */
export function takeLock(path: string): (() => void) | undefined {
  return attempt(path, "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE", PATIENCE_MS);
}

export function isLocked(path: string): boolean {
  const close = attempt(path, "PRAGMA schema_version", 0);
  close?.();
  return !close;
}

function attempt(path: string, statement: string, timeout: number): (() => void) | undefined {
  const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
  return storing(() => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const file = new DatabaseSync(path, { timeout });
    try {
      file.exec(statement);
      return () => file.close();
    } catch (error) {
      file.close();
      if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
      return undefined;
    }
  });
}
