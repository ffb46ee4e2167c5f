import { rmSync, statSync } from "node:fs";
import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { logFault } from "../../protocol/log.ts";
import { encodeFrame } from "../../screen/banded-png.ts";
import type { Frame } from "../../screen/frame.ts";
import { MAX_SCREENSHOT_BYTES } from "../limits.ts";
import { RunStore } from "./runs.ts";

/** So much may be written between two prunings. */
const SLACK_BYTES = MAX_SCREENSHOT_BYTES / 16;
const MAX_UNWRITTEN = 4;

/** By data folder. One that this broker has not seen is pruned at once. */
const unpruned = new Map<string, number>();

export interface Pruning {
  /** The most to leave, over all runs. */
  keepBytes?: number;
  /** Also remove those from before this time. */
  before?: Date;
}

/** Removes runs' screenshots, oldest first. Their journals stay. */
export async function pruneRunScreenshots(
  dataFolder: string,
  { keepBytes = MAX_SCREENSHOT_BYTES, before }: Pruning = {},
): Promise<{ removed: number; bytesFreed: number; bytesKept: number }> {
  const store = new RunStore(dataFolder);
  const files: { path: string; size: number; time: number }[] = [];
  for (const folder of store.ids().map((id) => store.screensOf(id))) {
    const paths = (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
    // One turn of a busy event loop for each file would outlast the slack.
    for (const path of paths) {
      const found = statSync(path, { throwIfNoEntry: false });
      if (found) files.push({ path, size: found.size, time: found.mtimeMs });
    }
  }
  const outcome = { removed: 0, bytesFreed: 0, bytesKept: files.reduce((sum, { size }) => sum + size, 0) };
  for (const { path, size, time } of files.sort((a, b) => a.time - b.time)) {
    if (outcome.bytesKept <= keepBytes && time >= (before?.getTime() ?? 0)) break;
    rmSync(path, { force: true });
    outcome.removed++;
    outcome.bytesFreed += size;
    outcome.bytesKept -= size;
  }
  return outcome;
}

/** Stores one run's frames behind its back. Steps that saw the same frame share a file. */
export class Screenshots {
  readonly #store: RunStore;
  readonly #folder: string;
  readonly #prefix = Date.now().toString(36);
  readonly #unwritten = new Set<Promise<void>>();
  #last: { frame: Frame; name: string } | undefined;
  #count = 0;

  constructor(store: RunStore, run: string) {
    this.#store = store;
    this.#folder = store.screensOf(run);
  }

  /** Resolves to the file's name, at once unless the disk is falling behind. */
  async keep(frame: Frame): Promise<string> {
    if (this.#last?.frame === frame) return this.#last.name;
    if (this.#unwritten.size >= MAX_UNWRITTEN) await Promise.race(this.#unwritten);
    const name = `${this.#prefix}-${++this.#count}.png`;
    this.#last = { frame, name };
    const writing: Promise<void> = this.#write(name, frame)
      .catch((error) => logFault("a run's screenshot", error))
      .finally(() => this.#unwritten.delete(writing));
    this.#unwritten.add(writing);
    return name;
  }

  async written(): Promise<void> {
    await Promise.all(this.#unwritten);
  }

  async #write(name: string, frame: Frame): Promise<void> {
    const image = await encodeFrame(frame);
    const { dataFolder } = this.#store;
    const bytes = (unpruned.get(dataFolder) ?? SLACK_BYTES) + image.length;
    unpruned.set(dataFolder, bytes > SLACK_BYTES ? image.length : bytes);
    if (bytes > SLACK_BYTES)
      await pruneRunScreenshots(dataFolder, { keepBytes: MAX_SCREENSHOT_BYTES - SLACK_BYTES });
    await writeFile(join(this.#folder, name), image, { mode: 0o600 });
  }
}
