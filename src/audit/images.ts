import { mkdir, readdir, readFile, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Queue } from "../async/queue.ts";
import { logFault } from "../protocol/log.ts";
import { encodeFrame } from "../screen/banded-png.ts";
import type { Frame } from "../screen/frame.ts";
import { type AuditPaths, auditFolder, type Entry, sha256 } from "./chain.ts";
import type { AuditLog } from "./log.ts";

const MAX_SESSION_IMAGE_BYTES = 256 * 1024 * 1024;
/** Input never waits for an image. If the disk falls this far behind, some are not kept. */
const MAX_WAITING = 64;

export interface Pruned {
  files: number;
  bytes: number;
}

const imageName = (action: number): string => `${action}.png`;

/** The screenshot that an `image` entry vouches for. */
export async function storedImage(paths: AuditPaths, entry: Entry): Promise<Buffer | "pruned" | "changed"> {
  const png = await readFile(join(paths.images, imageName(Number(entry.action)))).catch(() => undefined);
  if (!png) return "pruned";
  return sha256(png) === entry.sha256 ? png : "changed";
}

/** The oldest first. */
async function imagesIn(folder: string): Promise<{ path: string; size: number; mtimeMs: number }[]> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => /^\d+\.png$/.test(name));
  const images = [];
  for (const name of names.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10))) {
    const found = await stat(join(folder, name)).catch(() => undefined);
    if (found) images.push({ path: join(folder, name), size: found.size, mtimeMs: found.mtimeMs });
  }
  return images;
}

/** The screen before each input of one session. Past the limit, the oldest make room. */
export class AuditImages {
  readonly #log: AuditLog;
  readonly #turns = new Queue();
  /** Unknown until the folder has been read. */
  #bytes = Number.POSITIVE_INFINITY;

  constructor(log: AuditLog) {
    this.#log = log;
  }

  keep(action: number, frame: Frame): void {
    if (this.#turns.length >= MAX_WAITING) return;
    this.#turns.run(() => this.#store(action, frame)).catch((error) => logFault("audit image", error));
  }

  /** Resolves when all that was to be kept is on the disk. */
  stored(): Promise<void> {
    return this.#turns.caughtUp();
  }

  async #store(action: number, frame: Frame): Promise<void> {
    const folder = this.#log.paths.images;
    const image = await encodeFrame(frame);
    if (this.#bytes + image.length > MAX_SESSION_IMAGE_BYTES) await this.#makeRoom(image.length);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await writeFile(join(folder, imageName(action)), image, { mode: 0o600 });
    this.#bytes += image.length;
    this.#log.note({
      type: "image",
      action,
      width: frame.width,
      height: frame.height,
      sha256: sha256(image),
    });
  }

  async #makeRoom(needed: number): Promise<void> {
    const images = await imagesIn(this.#log.paths.images);
    this.#bytes = images.reduce((sum, { size }) => sum + size, 0);
    for (const { path, size } of images) {
      // A tenth more, so that the folder is not read again for each image.
      if (this.#bytes + needed <= MAX_SESSION_IMAGE_BYTES * 0.9) break;
      await rm(path, { force: true });
      this.#bytes -= size;
    }
  }
}

/** Removes images from before a time. The logs stay. */
export async function pruneImages(dataFolder: string, before: number): Promise<Pruned> {
  const root = auditFolder(dataFolder);
  const pruned = { files: 0, bytes: 0 };
  const sessions = (await readdir(root).catch(() => [])).filter((name) => /^s_\w+$/.test(name));
  for (const folder of sessions.map((id) => join(root, id))) {
    for (const { path, size, mtimeMs } of await imagesIn(folder)) {
      if (mtimeMs > before) continue;
      await rm(path, { force: true });
      pruned.files++;
      pruned.bytes += size;
    }
    await rmdir(folder).catch(() => {});
  }
  return pruned;
}
