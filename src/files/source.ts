import { createHash } from "node:crypto";
import { posix } from "node:path";
import { pause } from "../async/abort.ts";
import { inParallel } from "../async/parallel.ts";
import type { FileSystem, Stamp, Stat } from "../host/file-system.ts";
import { RdpError } from "../protocol/errors.ts";
import { type Boundary, confine, isWithin } from "./confine.ts";
import { isPartialName } from "./partial.ts";
import { readFolder, tallyFor, WIDTH } from "./tree.ts";

/** A file or folder to be copied, as it was when the transfer began. */
export interface Item {
  /** Below the top of the transfer, whose own is empty. */
  relative: string;
  /** Where it really is, with links followed. */
  path: string;
  stat: Stat;
  stamp?: Stamp;
  parent?: Item;
}

export interface Skipped {
  path: string;
  reason: string;
}

export interface Survey {
  /** By depth, so that a folder comes before what is in it. */
  levels: Item[][];
  skipped: Skipped[];
}

/** Finds all that is to be copied. Links are followed as long as they stay inside `boundary`. */
export async function survey(
  files: FileSystem,
  top: Item,
  boundary: Boundary,
  signal: AbortSignal,
  /** Why the other end would not take an entry, by its relative path. */
  unwanted?: Boundary["excludes"],
): Promise<Survey> {
  const levels = [[top]];
  const skipped: Skipped[] = [];
  const tally = tallyFor(top.path);
  for (const level of levels) {
    const below: Item[] = [];
    await inParallel(ofType("directory", level), WIDTH, signal, async (parent) => {
      for (const stat of await readFolder(files, parent.path, signal, tally)) {
        if (isPartialName(stat.name)) continue;
        const [relative, path] = [posix.join(parent.relative, stat.name), posix.join(parent.path, stat.name)];
        below.push({ relative, path, stat, parent });
      }
    });
    const kept: Item[] = [];
    await inParallel(below, WIDTH, signal, async (item) => {
      const reason =
        boundary.excludes?.(item.path) ?? unwanted?.(item.relative) ?? (await whyNot(files, item, boundary));
      if (reason) skipped.push({ path: item.relative, reason });
      else kept.push(item);
    });
    await inParallel(ofType("file", level), 2 * WIDTH, signal, async (item) => {
      item.stamp = await files.stamp(item.path);
    });
    if (kept.length > 0) levels.push(kept.sort((a, b) => (a.relative < b.relative ? -1 : 1)));
  }
  return { levels, skipped };
}

export function ofType(type: Stat["type"], items: Item[]): Item[] {
  return items.filter(({ stat }) => stat.type === type);
}

/** Why an entry cannot be copied, if it cannot. A link that can be is turned into what it leads to. */
async function whyNot(files: FileSystem, item: Item, boundary: Boundary): Promise<string | undefined> {
  if (item.path.includes("\uFFFD") && !(await files.stat(item.path))) return "its name is not UTF-8";
  if (item.stat.type === "symlink") {
    const place = await confine(files, boundary, item.path).catch((error: RdpError) => {
      if (error.code === "disconnected") throw error;
      return error.code === "path_outside_root" ? ("outside" as const) : undefined;
    });
    if (place === "outside") return `it is a link that leads outside ${boundary.path}`;
    if (!place?.stat) return "it is a link that leads nowhere";
    for (let above = item.parent; above; above = above.parent) {
      if (isWithin(place.path, above.path)) return "it is a link to a folder that holds it";
    }
    Object.assign(item, place);
  }
  return item.stat.type === "other" ? "it is a FIFO, a socket or a device" : undefined;
}

/** Differs if any of the files has changed. */
export function fingerprint(items: Item[]): string {
  const hash = createHash("sha256");
  for (const { relative, stat, stamp } of items) {
    hash.update(
      JSON.stringify([relative, stat.type === "file" && [stat.size, stat.modifiedMs, stamp?.value]]),
    );
  }
  return hash.digest("hex");
}

/**
 * Fails unless the file is as it was before it was read, and has been so for `restMs`: a program that saves
 * in place may pause between two writes. Without a stamp, only reading it again can tell.
 */
export async function confirmUnchanged(
  files: FileSystem,
  { path, stat, stamp }: Item,
  { restMs, digestOfCopy }: { restMs: number; digestOfCopy(): Promise<string> | string },
  signal: AbortSignal,
): Promise<void> {
  const restedMs = stamp ? performance.now() - stamp.changedAt : 0;
  if (restedMs < restMs) await pause(Math.min(restMs - restedMs, restMs), signal);
  if (stamp) {
    if ((await files.stamp(path))?.value !== stamp.value) throw sourceChanged(path, files.name);
    return;
  }
  const [ours, theirs] = await Promise.all([digestOfCopy(), files.digest(path, stat.size, signal)]);
  const now = await files.stat(path);
  const isSame = ours === theirs && now?.size === stat.size && now.modifiedMs === stat.modifiedMs;
  if (!isSame) throw sourceChanged(path, files.name);
}

export function sourceChanged(path: string, machine: string): RdpError {
  return new RdpError(
    "busy",
    `${path} on ${machine} changed during the transfer, so nothing was put in place.`,
    "Start the transfer again once it has been saved.",
    { reason: "source_changed", path },
  );
}
