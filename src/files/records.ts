import { readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { keeping, replaceRecord } from "../host/local/data-folder.ts";
import type { ErrorCode } from "../protocol/errors.ts";

export const TRANSFER_STATES = ["queued", "running", "completed", "failed", "cancelled"] as const;

export const failure = z.object({
  code: z.string().pipe(z.custom<ErrorCode>()),
  message: z.string(),
  hint: z.string(),
  details: z.record(z.string(), z.unknown()),
});

const schema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^t_\w+$/),
  /** The session that began it, or took it over. */
  session: z.string().optional(),
  host: z.string(),
  root: z.string(),
  direction: z.enum(["upload", "download"]),
  /** Null for a stream. */
  localPath: z.string().nullable(),
  /** What its local end is held to, if an agent with limits began or resumed it. */
  localRoot: z
    .object({
      path: z.string(),
      alias: z.string(),
      allowsDotFiles: z.boolean(),
      offLimits: z.array(z.string()),
    })
    .optional(),
  remotePath: z.string(),
  overwrite: z.boolean(),
  umask: z.int(),
  state: z.enum(TRANSFER_STATES),
  error: failure.nullable(),
  /** The folder in which its partial may be, from before that is made until it is known to be gone. */
  partialFolder: z.string().nullable(),
  /** Whether the copy was whole, and being given its name. */
  isPlacing: z.boolean(),
  /** The source, and a file that is to be replaced, as they were at the start. */
  sourcePrint: z.string().nullable(),
  targetPrint: z.string().nullable(),
  bytesDone: z.number(),
  bytesTotal: z.number(),
  bytesReused: z.number(),
  filesDone: z.int(),
  filesTotal: z.int(),
  skipped: z.array(z.object({ path: z.string(), reason: z.string() })),
  skippedTotal: z.int(),
  savedAt: z.number(),
});

export type TransferRecord = z.output<typeof schema>;

/** The transfers that this broker's open sessions hold. */
const held = new Set<string>();

/**
 * One file for each transfer, so that it outlives its broker. The file's name has the process id of the
 * broker that holds it, which makes taking one over a single rename that only one taker can win.
 */
export class Records {
  readonly #folder: string;

  constructor(dataFolder: string) {
    this.#folder = join(dataFolder, "transfers");
  }

  save(record: TransferRecord): void {
    const path = this.#path(record.id, process.pid);
    held.add(record.id);
    const text = JSON.stringify({ ...record, savedAt: Date.now() });
    keeping("the record of the transfer", () => replaceRecord(path, text, { flush: false }), "connect again");
  }

  /** Those that no session holds, each with the way to take it over, which says whether it was in time. */
  abandoned(): { record: TransferRecord; claim(): boolean }[] {
    return (attempt(() => readdirSync(this.#folder)) ?? []).flatMap((name) => {
      const [, id = "", pid] = /^(t_\w+)\.(\d+)\.json$/.exec(name) ?? [];
      if (!id || held.has(id) || isOtherBroker(Number(pid))) return [];
      const path = join(this.#folder, name);
      const record = attempt(() => schema.parse(JSON.parse(readFileSync(path, "utf8"))));
      const claim = (): boolean =>
        !held.has(id) &&
        attempt(() => {
          renameSync(path, this.#path(id, process.pid));
          rmSync(`${path}.new`, { force: true });
          return held.add(id);
        }) !== undefined;
      return record?.id === id ? [{ record, claim }] : [];
    });
  }

  /** Gives up a record. One whose partial may still be there is left for a later session. */
  release({ id, partialFolder }: TransferRecord): void {
    const path = this.#path(id, process.pid);
    attempt(() => (partialFolder === null ? rmSync(path) : renameSync(path, this.#path(id, 0))));
    held.delete(id);
  }

  #path(id: string, pid: number): string {
    return join(this.#folder, `${id}.${pid}.json`);
  }
}

function isOtherBroker(pid: number): boolean {
  if (pid === 0 || pid === process.pid || !attempt(() => process.kill(pid, 0))) return false;
  // A killed broker that nobody has reaped still takes signals, and its number may have gone to another program.
  return attempt(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"))?.includes("broker") ?? true;
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
