import { createHash } from "node:crypto";

export const FILE_TYPES = ["file", "directory", "symlink", "other"] as const;

export interface Stat {
  type: (typeof FILE_TYPES)[number];
  size: number;
  /** The permission bits. */
  mode: number;
  modifiedMs: number;
  uid: number;
  gid: number;
}

export interface NamedStat extends Stat {
  name: string;
}

/** Tells one state of a file from any other, even one of the same size with its time set back. */
export interface Stamp {
  value: string;
  /** When the file last changed, on the clock of `performance.now()`. */
  changedAt: number;
}

export interface Attributes {
  mode?: number;
  modifiedMs?: number;
  owner?: { uid: number; gid: number };
}

export interface OpenFile {
  /** Fills `buffer` unless the file ends first. Resolves to the number of bytes read. */
  read(buffer: Buffer, position: number): Promise<number>;
  /** Writes take effect in the order they were called, so an interrupted file has no holes. */
  write(buffer: Buffer, position: number): Promise<void>;
  /** Resolves when what was written is on the disk. */
  flush(): Promise<void>;
  close(): Promise<void>;
}

/** `create` makes a private file, and fails if the name is taken. */
export type OpenMode = "read" | "create" | "update";

/** The files of one machine, by absolute path. Every failure is an `RdpError` that names the path. */
export interface FileSystem {
  /** The machine, for messages. */
  readonly name: string;
  /** Fires when it is closed or out of reach. Whatever was in flight then fails. */
  readonly closed: AbortSignal;
  /** The shortest time that a request has taken. */
  readonly roundTripMs: number;
  /** Does not follow a link at the end of the path. Undefined if nothing is there. */
  stat(path: string): Promise<Stat | undefined>;
  readLink(path: string): Promise<string>;
  /** In batches, in no order. */
  list(path: string): AsyncIterable<NamedStat[]>;
  open(path: string, mode: OpenMode): Promise<OpenFile>;
  /** Without a mode, as `mkdir` there would. */
  makeFolder(path: string, mode?: number): Promise<void>;
  /** A file or link, or an empty folder. */
  remove(path: string, type: Stat["type"]): Promise<void>;
  /** In one step. Without `replace`, it fails with `already_exists` if the name is taken. */
  rename(from: string, to: string, replace: boolean): Promise<void>;
  setAttributes(path: string, attributes: Attributes): Promise<void>;
  /** Undefined if the file is gone, or if the machine cannot tell times to less than a second. */
  stamp(path: string): Promise<Stamp | undefined>;
  /** The SHA-256 of the first `length` bytes. */
  digest(path: string, length: number, signal: AbortSignal): Promise<string>;
  close(): void;
}

const TYPE_BITS: Record<number, Stat["type"]> = { 8: "file", 4: "directory", 10: "symlink" };
const DIGEST_PIECE_BYTES = 1024 * 1024;

/** Takes a POSIX `st_mode` apart. */
export function typeAndMode(mode: number): Pick<Stat, "type" | "mode"> {
  return { type: TYPE_BITS[mode >> 12] ?? "other", mode: mode & 0o7777 };
}

/** Repeats a read that may come back short. */
export async function fill(
  buffer: Buffer,
  readSome: (rest: Buffer, offset: number) => Promise<number>,
): Promise<number> {
  let filled = 0;
  while (filled < buffer.length) {
    const bytes = await readSome(buffer.subarray(filled), filled);
    if (bytes === 0) break;
    filled += bytes;
  }
  return filled;
}

/** Runs `use` on an open file, and closes it. A failure of `use` matters more than one of closing. */
export async function withFile<T>(
  opening: Promise<OpenFile>,
  use: (file: OpenFile) => Promise<T>,
): Promise<T> {
  const file = await opening;
  const result = await use(file).catch(async (error) => {
    await file.close().catch(() => {});
    throw error;
  });
  await file.close();
  return result;
}

export function digestByReading(
  files: FileSystem,
  path: string,
  length: number,
  signal: AbortSignal,
): Promise<string> {
  return withFile(files.open(path, "read"), async (file) => {
    const hash = createHash("sha256");
    const buffer = Buffer.allocUnsafe(Math.min(length, DIGEST_PIECE_BYTES));
    for (let position = 0; position < length; position += buffer.length) {
      signal.throwIfAborted();
      hash.update(buffer.subarray(0, await file.read(buffer.subarray(0, length - position), position)));
    }
    return hash.digest("hex");
  });
}
