import {
  appendFileSync,
  closeSync,
  createReadStream,
  fdatasyncSync,
  mkdirSync,
  openSync,
  truncateSync,
} from "node:fs";
import { dirname } from "node:path";
import { keeping } from "../../host/local/data-folder.ts";
import { messageOf, RdpError, systemCode } from "../../protocol/errors.ts";

export const STORE_VERSION = 1;

export function storing<T>(work: () => T): T {
  return keeping("the run's record", work);
}

export function parseStored<T>(text: string, where: string, isVersioned: boolean): T {
  let stored: { version?: unknown } | undefined;
  try {
    stored = JSON.parse(text);
  } catch {}
  if (typeof stored !== "object" || !stored)
    throw new RdpError("unsupported", `${where} is damaged.`, "Restore it from a backup.");
  if (!isVersioned || stored.version === STORE_VERSION) return stored as T;
  throw new RdpError("unsupported", `${where} is of another version of rdp-cli.`, "Upgrade rdp-cli.");
}

/** Gives each entry below the version line to `take`. Resolves to where the last whole line ends. */
export async function readLines<T>(path: string, take: (entry: T) => void): Promise<number> {
  let [length, count, rest] = [0, 0, ""];
  try {
    for await (const chunk of createReadStream(path, "utf8")) {
      const lines = (rest + chunk).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) {
        const entry = parseStored<T>(line, `Line ${++count} of ${path}`, count === 1);
        if (count > 1) take(entry);
        length += Buffer.byteLength(line) + 1;
      }
    }
  } catch (error) {
    if (error instanceof RdpError) throw error;
    if (systemCode(error) !== "ENOENT")
      throw new RdpError(
        "permission_denied",
        `Cannot read ${path}: ${messageOf(error)}.`,
        "Check its rights.",
      );
  }
  return length;
}

/** A private file that only grows. What `append` has written outlives a killed process. */
export class LineWriter<T> {
  readonly #path: string;
  readonly #file: number;
  #length: number;

  /** Reads what is there, and drops a line that a crash has torn. */
  static async open<T>(path: string, header: object, take: (entry: T) => void): Promise<LineWriter<T>> {
    const length = await readLines(path, take);
    const writer = storing(() => new LineWriter<T>(path, length));
    if (length === 0) writer.append({ version: STORE_VERSION, ...header } as T);
    return writer;
  }

  private constructor(path: string, length: number) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.#file = openSync(path, "a", 0o600);
    this.#path = path;
    this.#length = length;
    // By its name, since Windows does not let a descriptor for appending do it.
    truncateSync(path, length);
  }

  append(entry: T): void {
    const line = `${JSON.stringify(entry)}\n`;
    storing(() => {
      try {
        appendFileSync(this.#file, line);
      } catch (error) {
        truncateSync(this.#path, this.#length);
        throw error;
      }
    });
    this.#length += Buffer.byteLength(line);
  }

  /** Makes all of it outlive a loss of power too. */
  flush(): void {
    storing(() => fdatasyncSync(this.#file));
  }

  close(): void {
    closeSync(this.#file);
  }
}
