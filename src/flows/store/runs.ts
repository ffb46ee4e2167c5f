import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { replaceRecord } from "../../host/local/data-folder.ts";
import { type ErrorBody, RdpError } from "../../protocol/errors.ts";
import type { AgentLimits } from "../../protocol/limits.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { parseStored, STORE_VERSION, storing } from "./json-lines.ts";

export const LIVE_STATES = ["queued", "running", "suspended"] as const;
/** `incomplete` has reached its end, and has left rows failed or uncertain. */
export const RUN_STATES = [
  ...LIVE_STATES,
  "completed",
  "incomplete",
  "failed",
  "interrupted",
  "cancelled",
] as const;
export type RunState = (typeof RUN_STATES)[number];

export interface RunRecord {
  id: string;
  /** The runtime folder of the broker that it belongs to. */
  broker: string;
  flow: string;
  file: string;
  /** What relative paths start from. */
  cwd: string;
  /** All but the secrets. */
  params: Arguments;
  ledger?: string;
  junit?: string;
  /** Those of the agent that started it, which hold whoever resumes it. */
  limits?: AgentLimits;
  session?: string;
  /** If its session is its own. */
  profile?: string;
  /** If it stands for one run on each of several profiles. */
  members?: string[];
  parallel?: number;
  state: RunState;
  started_at: string;
  ended_at?: string;
  outputs?: Arguments;
  error?: ErrorBody;
  /** The screen as the run left it. */
  screenshot?: string;
  note?: string;
  /** The id of the last dialog that stopped it. */
  dialog?: number | string;
  /** A secret was typed where it may show. */
  hides_screen?: boolean;
}

/** A private folder for each run, with its record, its journal and its screenshots. */
export class RunStore {
  readonly dataFolder: string;
  readonly #folder: string;

  constructor(dataFolder: string) {
    this.dataFolder = dataFolder;
    this.#folder = join(dataFolder, "runs");
  }

  journalOf(id: string): string {
    return join(this.#folder, id, "journal.jsonl");
  }

  /** Held by the broker that is at the run. */
  lockOf(id: string): string {
    return join(this.#folder, id, "lock");
  }

  screensOf(id: string): string {
    return join(this.#folder, id, "screens");
  }

  /** The latest first. */
  ids(): string[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return names
      .filter((name) => /^r_\w+$/.test(name))
      .map((id) => ({ id, time: statSync(this.#recordOf(id), { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
      .filter(({ time }) => time > 0)
      .sort((a, b) => b.time - a.time)
      .map(({ id }) => id);
  }

  read(id: string): RunRecord {
    const path = this.#recordOf(id);
    if (!existsSync(path)) throw noSuchRun(id);
    return parseStored(readFileSync(path, "utf8"), path, true);
  }

  save(record: RunRecord): void {
    const path = this.#recordOf(record.id);
    storing(() => {
      mkdirSync(this.screensOf(record.id), { recursive: true, mode: 0o700 });
      replaceRecord(path, JSON.stringify({ version: STORE_VERSION, ...record }), { flush: true });
    });
  }

  #recordOf(id: string): string {
    return join(this.#folder, id, "run.json");
  }
}

export function noSuchRun(id: string): RdpError {
  return new RdpError("not_found", `There is no run ${JSON.stringify(id)}.`, "`flow runs` lists the latest.");
}
