import { posix } from "node:path";
import { inParallel } from "../async/parallel.ts";
import type { FileSystem, Stat } from "../host/file-system.ts";
import { type Boundary, confine, type Place } from "./confine.ts";
import { checkTarget } from "./file-root.ts";
import type { Item } from "./source.ts";
import { dress, setIfPossible } from "./stage.ts";
import { removeTree, WIDTH } from "./tree.ts";

export interface Placing {
  to: FileSystem;
  partial: string;
  target: Place;
  /** What links in a folder that is merged into may not lead out of. */
  boundary: Boundary;
  overwrite: boolean;
  umask: number;
}

export interface Move extends Place {
  item: Item;
}

/** The renames that would put a copy in place: one, unless it merges into a folder. It changes nothing. */
export async function planMoves(levels: Item[][], placing: Placing, signal: AbortSignal): Promise<Move[]> {
  const { to, target, boundary, overwrite } = placing;
  const moves: Move[] = [];
  const merged = new Map<Item | undefined, string>();
  for (const level of levels) {
    const items = level.filter(({ parent }) => !parent || merged.has(parent));
    await inParallel(items, WIDTH, signal, async (item) => {
      const folder = merged.get(item.parent);
      let place = target;
      if (folder) {
        const path = posix.join(folder, posix.basename(item.relative));
        const stat = await to.stat(path);
        place =
          stat?.type === "symlink" || boundary.excludes?.(path)
            ? await confine(to, boundary, path)
            : { path, stat };
      }
      if (place.stat) await checkTarget(to, place, item.stat.type, overwrite);
      if (place.stat?.type === "directory") merged.set(item, place.path);
      else moves.push({ ...place, item });
    });
  }
  return moves;
}

/** Gives a whole copy its name. It takes no signal, since stopping halfway would leave half a merge. */
export async function putInPlace(moves: Move[], { to, partial, overwrite, umask }: Placing): Promise<void> {
  const { signal } = new AbortController();
  await inParallel(moves, WIDTH, signal, async ({ item, path, stat: old }) => {
    const staged = posix.join(partial, item.relative);
    const { modifiedMs } = item.stat;
    if (old) await setIfPossible(to, staged, { mode: await inherit(to, staged, old), modifiedMs });
    else if (!item.parent) await dress(to, staged, item, umask);
    await to.rename(staged, path, old !== undefined).catch((error) => {
      // Someone else has just made it, and --overwrite covers that too.
      if (error.code !== "already_exists" || !overwrite || item.stat.type !== "file") throw error;
      return replaceNewcomer(to, staged, path);
    });
  });
  if (moves[0]?.item.relative !== "") await removeTree(to, partial, "directory", signal);
}

async function replaceNewcomer(to: FileSystem, staged: string, path: string): Promise<void> {
  const stat = await to.stat(path);
  await checkTarget(to, { path, stat }, "file", stat?.type === "file");
  if (stat) await setIfPossible(to, staged, { mode: await inherit(to, staged, stat) });
  await to.rename(staged, path, true);
}

/** Gives a file the owner of the one that it replaces, as far as allowed. Resolves to the mode to give it. */
async function inherit(to: FileSystem, staged: string, { uid, gid, mode }: Stat): Promise<number> {
  const ours = await to.stat(staged);
  const hasGroup =
    (ours?.uid === uid && ours.gid === gid) ||
    (await setIfPossible(to, staged, { owner: { uid, gid } })) ||
    (await setIfPossible(to, staged, { owner: { uid: ours?.uid ?? uid, gid } }));
  // What the old group was allowed must not pass to another.
  return mode & (hasGroup ? 0o777 : 0o707);
}
