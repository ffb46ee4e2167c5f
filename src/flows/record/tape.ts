import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { RdpError } from "../../protocol/errors.ts";
import { logFault } from "../../protocol/log.ts";
import { LineWriter } from "../store/json-lines.ts";
import { type Entry, gap, type Line, MAX_RECORDED_BYTES, MAX_RECORDED_STEPS } from "./entries.ts";

const FULL = `it was full at ${MAX_RECORDED_STEPS} steps or ${MAX_RECORDED_BYTES / 1024} KiB.`;

const folderIn = (dataFolder: string): string => join(dataFolder, "recordings");

export const tapePath = (dataFolder: string, session: string): string =>
  join(folderIn(dataFolder), `${session}.jsonl`);

/** The sessions that have a recording which is not saved yet. */
export function tapesIn(dataFolder: string): string[] {
  const folder = folderIn(dataFolder);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".jsonl")).map((name) => basename(name, ".jsonl"));
}

/** One recording. Each entry goes to a private file at once, so it outlives the broker and the session. */
export class Tape {
  readonly entries: Entry[] = [];
  readonly #path: string;
  #writer: LineWriter<Entry> | undefined;
  readonly #sizes = new Map<number, { steps: number; bytes: number }>();
  readonly #names = new Set<string>();
  readonly #total = { steps: 0, bytes: 0 };
  #serial = 0;
  #isFull = false;

  static async open(path: string): Promise<Tape> {
    const tape = new Tape(path);
    tape.#writer = await LineWriter.open<Entry>(path, {}, (entry) => {
      if (entry.type === "done" && !(Array.isArray(entry.lines) && entry.lines.every((line) => line?.step)))
        throw new RdpError("unsupported", `${path} is damaged.`, "Remove it, and record again.");
      tape.#take(entry);
    });
    return tape;
  }

  private constructor(path: string) {
    this.#path = path;
  }

  get isStopped(): boolean {
    return this.entries.at(-1)?.type === "stopped";
  }

  /** Holds a place, and gives the way to fill it. */
  begin(what: string): (lines: Line[]) => void {
    if (this.#isFull) return () => {};
    const serial = this.#serial + 1;
    this.#write({ type: "begun", serial, what });
    return (lines) => {
      const { steps, bytes } = sizeOf(lines);
      const fits =
        this.#total.steps + steps <= MAX_RECORDED_STEPS && this.#total.bytes + bytes <= MAX_RECORDED_BYTES;
      this.#write({ type: "done", serial, lines: fits ? lines : [gap(FULL)] });
    };
  }

  opened(dialog: Omit<Extract<Entry, { type: "opened" }>, "type">): void {
    if (!this.#isFull) this.#write({ type: "opened", ...dialog });
  }

  /** A name like this one that no parameter or saved reply has yet. */
  newName(wish: string): string {
    const plain = wish.normalize("NFKD").replaceAll(/\p{M}/gu, "").toLowerCase();
    const stem = /[a-z]\w{0,40}/.exec((plain.match(/[a-z\d]+/g) ?? []).join("_"))?.[0] ?? "secret";
    let name = stem;
    for (let count = 2; this.#names.has(name) || RESERVED.includes(name); count++) name = `${stem}_${count}`;
    this.#names.add(name);
    return name;
  }

  stop(): void {
    this.#write({ type: "stopped" });
  }

  close(): void {
    this.#writer?.close();
    this.#writer = undefined;
  }

  erase(): void {
    this.close();
    rmSync(this.#path, { force: true });
  }

  /** A full disk must not hold up input, and `entries` is still whole. */
  #write(entry: Entry): void {
    if (this.isStopped) return;
    this.#take(entry);
    try {
      this.#writer?.append(entry);
    } catch (error) {
      logFault("recording", error);
    }
  }

  #take(entry: Entry): void {
    this.entries.push(entry);
    if (entry.type === "begun") this.#serial = entry.serial;
    if (entry.type === "opened") this.#grow(sizeOf([entry]), 1);
    if (entry.type !== "done") return;
    const size = sizeOf(entry.lines);
    this.#grow(this.#sizes.get(entry.serial) ?? { steps: 0, bytes: 0 }, -1);
    this.#grow(size, 1);
    this.#sizes.set(entry.serial, size);
    for (const { param, step, note } of entry.lines) {
      this.#names.add(param?.name ?? String(step.save));
      this.#isFull ||= note === gap(FULL).note;
    }
  }

  #grow({ steps, bytes }: { steps: number; bytes: number }, sign: 1 | -1): void {
    this.#total.steps += sign * steps;
    this.#total.bytes += sign * bytes;
  }
}

const RESERVED = ["session", "profile", "dialog"];

function sizeOf(lines: unknown[]): { steps: number; bytes: number } {
  return { steps: lines.length, bytes: lines.length && Buffer.byteLength(JSON.stringify(lines)) };
}
