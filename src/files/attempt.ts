import { posix } from "node:path";
import { RdpError } from "../protocol/errors.ts";
import type { Place } from "./confine.ts";
import {
  checkTargetUnchanged,
  findSource,
  findTarget,
  localSide,
  partialFolderFor,
  printOf,
  remoteSide,
  type Side,
} from "./ends.ts";
import type { FileRoot } from "./file-root.ts";
import { partialPath } from "./partial.ts";
import { type Placing, planMoves, putInPlace } from "./placing.ts";
import type { TransferRecord } from "./records.ts";
import { fingerprint, type Item, ofType, sourceChanged, survey } from "./source.ts";
import { type Staging, stage } from "./stage.ts";
import { APP_REST_MS, stageStream } from "./streams.ts";

export interface Upload {
  body: AsyncIterable<Uint8Array>;
  size: number;
  modifiedMs?: number;
}

export type Request = Pick<
  TransferRecord,
  "direction" | "localRoot" | "localPath" | "remotePath" | "overwrite" | "umask"
>;

export interface Ends {
  from: Side;
  to: Side;
  source: Item;
  target: Place;
}

/** How an attempt tells its transfer that the record has changed. `save` must hold before the next step. */
export interface Journal {
  record: TransferRecord;
  progressed(): void;
  save(): void;
}

/** Longer than a tick of the kernel's clock, within which a second change would get the same time. */
const CLOCK_TICK_MS = 20;
const MAX_SKIPPED_SHOWN = 100;

/** Both ends of a transfer as they are now, if the rules allow it. */
export async function checkEnds(
  root: FileRoot,
  { direction, localRoot, localPath, remotePath, overwrite, umask }: Request,
  upload: Upload | undefined,
  signal: AbortSignal,
): Promise<Ends> {
  const [remote, local] = [await remoteSide(root, signal), localSide(umask, localRoot)];
  const isUpload = direction === "upload";
  const [from, to] = isUpload ? [local, remote] : [remote, local];
  const [sourcePath, targetPath] = isUpload ? [localPath, remotePath] : [remotePath, localPath];
  const source = upload ? itemOf(upload) : await findSource(from, sourcePath ?? "");
  return { from, to, source, target: await findTarget(to, targetPath ?? "", source.stat.type, overwrite) };
}

/** One try at a transfer: survey the source, build the partial, and give it its name. */
export async function attempt(
  { from, to, source, target }: Ends,
  upload: Upload | undefined,
  { record, progressed, save }: Journal,
  signal: AbortSignal,
): Promise<void> {
  const boundary = to.boundaryOf(target.path);
  const whyUnfit = to.nameJudge?.();
  const [{ levels, skipped }, targetPrint] = await Promise.all([
    upload
      ? { levels: [[source]], skipped: [] }
      : survey(
          from.files,
          source,
          from.boundaryOf(source.path),
          signal,
          (relative) => boundary.excludes?.(posix.join(target.path, relative)) ?? whyUnfit?.(relative),
        ),
    printOf(to.files, target),
  ]);
  const items = levels.flat();
  const sourcePrint = fingerprint(items);
  const isResumed = record.partialFolder !== null;
  if (isResumed && sourcePrint !== record.sourcePrint) throw sourceChanged(source.path, from.files.name);

  const { overwrite, umask } = record;
  const partialFolder = record.partialFolder ?? partialFolderFor(target);
  const partial = partialPath(partialFolder, record.id);
  const placing: Placing = {
    to: to.files,
    partial,
    target,
    boundary,
    overwrite,
    umask,
  };
  // A merge that cannot work is better refused before the copying than after it.
  await planMoves(levels, placing, signal);
  const files = ofType("file", items);
  Object.assign(record, {
    sourcePrint,
    targetPrint,
    partialFolder,
    isPlacing: false,
    bytesDone: 0,
    bytesReused: 0,
    bytesTotal: files.reduce((sum, { stat }) => sum + stat.size, 0),
    filesDone: 0,
    filesTotal: files.length,
    skipped: skipped.slice(0, MAX_SKIPPED_SHOWN),
    skippedTotal: skipped.length,
  } satisfies Partial<TransferRecord>);
  save();

  const staging: Staging = {
    from: from.files,
    to: to.files,
    partial,
    isResumed,
    umask,
    restMs: record.direction === "download" ? APP_REST_MS : CLOCK_TICK_MS,
    onBytes(bytes, isReused) {
      record.bytesDone += bytes;
      if (isReused) record.bytesReused += bytes;
      progressed();
    },
    onFile: () => record.filesDone++,
  };
  const copying = upload
    ? stageStream(upload.body, upload.size, staging, signal)
    : stage(levels, staging, signal);
  await copying.catch((error) => {
    if (!(error instanceof RdpError) || !error.message.startsWith(partial)) throw error;
    // The user knows the copy by the name that it was to get.
    const rename = (text: string): string => target.path + text.slice(partial.length);
    throw new RdpError(error.code, rename(error.message), error.hint, {
      path: rename(`${error.details.path}`),
    });
  });

  const now = await to.locate(target.path, overwrite ? undefined : "keep");
  if (now.path !== target.path) {
    throw new RdpError("busy", `${target.path} became a link during the transfer.`, "Start it again.");
  }
  if (targetPrint !== null) checkTargetUnchanged(to.files, now, targetPrint, await printOf(to.files, now));
  const moves = await planMoves(levels, { ...placing, target: now }, signal);
  record.isPlacing = true;
  save();
  await putInPlace(moves, placing);
  record.partialFolder = null;
}

function itemOf({ size, modifiedMs = Date.now() }: Upload): Item {
  return { relative: "", path: "", stat: { type: "file", size, mode: 0o666, modifiedMs, uid: 0, gid: 0 } };
}
