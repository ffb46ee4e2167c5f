import { posix } from "node:path";
import { fileError } from "../host/file-errors.ts";
import type { FileSystem, Stat } from "../host/file-system.ts";
import { LocalFiles } from "../host/local/local-files.ts";
import { nameJudge, toPosixPath } from "../host/local/names.ts";
import { RdpError } from "../protocol/errors.ts";
import type { LocalRoot } from "../protocol/limits.ts";
import { type Boundary, confine, type Place } from "./confine.ts";
import { checkTarget, type FileRoot } from "./file-root.ts";
import { localBoundary } from "./local-root.ts";
import type { Item } from "./source.ts";

/** One end of a transfer: the file root, or this machine. */
export interface Side {
  files: FileSystem;
  locate(path: string, lastLink?: "keep"): Promise<Place>;
  /** What the links in a folder that is transferred may not lead out of. */
  boundaryOf(folder: string): Boundary;
  /** For an end that cannot hold every name. */
  nameJudge?: typeof nameJudge;
}

export async function remoteSide(root: FileRoot, signal: AbortSignal): Promise<Side> {
  const files = await root.files(signal);
  return {
    files,
    locate: (path, lastLink) => root.locate(files, path, lastLink),
    boundaryOf: () => root.boundary,
  };
}

/** All of this machine, or only an agent's `root`. */
export function localSide(umask: number, root?: LocalRoot): Side {
  const files = new LocalFiles(umask);
  const boundary: Boundary = root ? localBoundary(root) : { path: "/" };
  return {
    files,
    async locate(path, lastLink) {
      if (!/^\/(dev\/(std|fd\/)|proc\/(thread-)?self\/)/.test(path))
        return confine(files, boundary, toPosixPath(path), lastLink);
      throw new RdpError(
        "unsupported",
        `The broker cannot reach the caller's ${path}.`,
        "Name a regular file.",
      );
    },
    boundaryOf: (path) => ({ path, excludes: boundary.excludes }),
    nameJudge,
  };
}

export async function findSource({ files, locate }: Side, given: string): Promise<Item> {
  const { path, stat } = await locate(given);
  if (!stat) throw fileError("missing", path, files.name);
  if (stat.type === "other") throw fileError("special", path, files.name);
  return { relative: "", path, stat };
}

export async function findTarget(
  { files, locate }: Side,
  given: string,
  type: Stat["type"],
  overwrite: boolean,
): Promise<Place> {
  const [target, name] = await Promise.all([locate(given), locate(given, "keep")]);
  // A link that leads nowhere still holds its name.
  await checkTarget(files, target.stat || overwrite ? target : name, type, overwrite);
  if (target.stat || type === "directory" || !given.endsWith("/")) return target;
  throw new RdpError(
    "usage",
    `${given} names a folder, but the source is a file.`,
    "Give the exact final name.",
  );
}

/** On the target's own file system, so that a rename puts it in place, and never above a folder merged into. */
export function partialFolderFor({ path, stat }: Place): string {
  return stat?.type === "directory" ? path : posix.dirname(path);
}

/** Differs once a file that is to be replaced has been saved again. */
export async function printOf(files: FileSystem, { path, stat }: Place): Promise<string | null> {
  return stat?.type === "file"
    ? JSON.stringify([stat.size, stat.modifiedMs, (await files.stamp(path))?.value])
    : null;
}

/** --overwrite was about the file as it was then, not about what someone has saved since. */
export function checkTargetUnchanged(
  files: FileSystem,
  { path }: Place,
  then: string | null,
  now: string | null,
): void {
  if (now === null || now === then) return;
  throw new RdpError(
    "already_exists",
    `${path} on ${files.name} has changed since the transfer began.`,
    "To replace it all the same, start a new transfer.",
    { reason: "target_changed" },
  );
}
