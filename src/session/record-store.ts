import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { keeping, replaceRecord } from "../host/local/data-folder.ts";
import { systemCode } from "../protocol/errors.ts";
import { RECORD_VERSION, type SessionRecord, sessionRecord } from "./record.ts";

/** One private file for each open session, which is on the disk whole or not at all. */
export class RecordStore {
  readonly #folder: string;
  readonly #saved = new Map<string, string>();

  constructor(dataFolder: string) {
    this.#folder = join(dataFolder, "sessions");
  }

  /** Each record by its session's id, or why it cannot be read. Such a file is left as it is. */
  load(): Map<string, SessionRecord | string> {
    let names: string[] = [];
    try {
      names = readdirSync(this.#folder);
    } catch {
      // `prepare` reports what is wrong with the folder, to those who need it.
    }
    const ids = names.flatMap((name) => /^(s_\w+)\.json$/.exec(name)?.[1] ?? []);
    return new Map(ids.map((id) => [id, this.#read(id)]));
  }

  prepare(): void {
    writing(() => mkdirSync(this.#folder, { recursive: true, mode: 0o700 }));
  }

  save(record: SessionRecord): void {
    const text = JSON.stringify(record);
    if (this.#saved.get(record.id) === text) return;
    writing(() => replaceRecord(this.#path(record.id), text, { flush: true }));
    this.#saved.set(record.id, text);
  }

  remove(id: string): void {
    this.#saved.delete(id);
    writing(() => {
      for (const ending of ["", ".new"]) rmSync(this.#path(id) + ending, { force: true });
    });
  }

  #read(id: string): SessionRecord | string {
    const path = this.#path(id);
    try {
      const stored = JSON.parse(readFileSync(path, "utf8"));
      if (stored.version > RECORD_VERSION) return `Its record ${path} was written by a later rdp-cli.`;
      const record = sessionRecord.parse(stored);
      return record.id === id ? record : `Its record ${path} is that of another session.`;
    } catch (error) {
      return `Its record ${path} ${systemCode(error) ? `cannot be read (${systemCode(error)})` : "is damaged"}.`;
    }
  }

  #path(id: string): string {
    return join(this.#folder, `${id}.json`);
  }
}

function writing(work: () => void): void {
  keeping("the session's record", work);
}
