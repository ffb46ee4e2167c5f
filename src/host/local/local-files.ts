import { constants, type Stats } from "node:fs";
import * as fs from "node:fs/promises";
import { posix } from "node:path";
import { messageOf, systemCode } from "../../protocol/errors.ts";
import { type FileFailure, fileError } from "../file-errors.ts";
import {
  type Attributes,
  digestByReading,
  type FileSystem,
  fill,
  type NamedStat,
  type OpenFile,
  type OpenMode,
  type Stamp,
  type Stat,
  typeAndMode,
} from "../file-system.ts";
import { nativePath, toPosixPath } from "./names.ts";
import { OrderedWriter } from "./ordered-writer.ts";
import { renamePatiently } from "./rename.ts";

const { O_RDONLY, O_WRONLY, O_CREAT, O_EXCL, O_NONBLOCK, O_NOFOLLOW } = constants;
const FLAGS: Record<OpenMode, number> = {
  read: O_RDONLY,
  create: O_WRONLY | O_CREAT | O_EXCL,
  update: O_WRONLY,
};
const FAILURES: Record<string, FileFailure> = {
  ENOENT: "missing",
  ENOTDIR: "missing",
  EEXIST: "taken",
  EACCES: "denied",
  EPERM: "denied",
  EROFS: "readOnly",
  ENOSPC: "full",
  EDQUOT: "full",
  EFBIG: "full",
  ENAMETOOLONG: "tooLong",
};
const MACHINE = "this machine";
const LIST_BATCH = 256;
/** For a name that is not UTF-8, which cannot be handed back to the system. */
const UNREADABLE: Stat = { type: "other", size: 0, mode: 0, modifiedMs: 0, uid: 0, gid: 0 };

/** Its paths are in the form of `toPosixPath`. */
export class LocalFiles implements FileSystem {
  readonly name = MACHINE;
  readonly closed = new AbortController().signal;
  readonly roundTripMs = 0;
  readonly #umask: number;

  /** `umask` is the caller's, since the broker's own makes everything private. */
  constructor(umask: number) {
    this.#umask = umask;
  }

  async stat(path: string): Promise<Stat | undefined> {
    return fs.lstat(nativePath(path)).then(describe, (error) => {
      return FAILURES[systemCode(error) ?? ""] === "missing" ? undefined : failAt(path)(error);
    });
  }

  async readLink(path: string): Promise<string> {
    return toPosixPath(await fs.readlink(nativePath(path)).catch(failAt(path)));
  }

  async *list(path: string): AsyncIterable<NamedStat[]> {
    const names = await fs.readdir(nativePath(path)).catch(failAt(path));
    while (names.length > 0) {
      const batch = names.splice(-LIST_BATCH).map(async (name) => {
        const stat = (await this.stat(posix.join(path, name))) ?? (name.includes("\uFFFD") && UNREADABLE);
        return stat ? [{ name, ...stat }] : [];
      });
      yield (await Promise.all(batch)).flat();
    }
  }

  async open(path: string, mode: OpenMode): Promise<OpenFile> {
    const fail = failAt(path);
    const file = await fs.open(nativePath(path), FLAGS[mode] | O_NONBLOCK | O_NOFOLLOW, 0o600).catch(fail);
    const writer = new OrderedWriter(file);
    return {
      read: (buffer, position) =>
        fill(
          buffer,
          async (rest, at) => (await file.read(rest, 0, rest.length, position + at)).bytesRead,
        ).catch(fail),
      write: (buffer, position) => writer.write(buffer, position).catch(fail),
      flush: () => writer.flush().catch(fail),
      close: () => file.close().catch(fail),
    };
  }

  async makeFolder(path: string, mode = 0o777 & ~this.#umask): Promise<void> {
    await fs.mkdir(nativePath(path), mode).catch(failAt(path));
    const made = await this.stat(path);
    if (made && (made.mode & mode) !== mode) await this.setAttributes(path, { mode: made.mode | mode });
  }

  async remove(path: string, type: Stat["type"]): Promise<void> {
    return (type === "directory" ? fs.rmdir : fs.unlink)(nativePath(path)).catch(failAt(path));
  }

  async rename(from: string, to: string, replace: boolean): Promise<void> {
    if (!replace) {
      // Only `link` refuses a taken name in one step. Folders, and files on FAT, have to do without.
      const isFile = (await this.stat(from))?.type === "file";
      if (
        isFile &&
        (await fs.link(nativePath(from), nativePath(to)).then(
          () => true,
          () => false,
        ))
      ) {
        return fs.unlink(nativePath(from)).catch(async (error) => {
          await fs.unlink(nativePath(to)).catch(() => {});
          failAt(from)(error);
        });
      }
      if (await this.stat(to)) throw fileError("taken", to, MACHINE);
    }
    await renamePatiently(nativePath(from), nativePath(to)).catch((error) => {
      if (systemCode(error) === "ENOTEMPTY") throw fileError("taken", to, MACHINE);
      failAt(to)(error);
    });
  }

  async setAttributes(path: string, { mode, modifiedMs, owner }: Attributes): Promise<void> {
    const fail = failAt(path);
    if (owner) await fs.chown(nativePath(path), owner.uid, owner.gid).catch(fail);
    if (mode !== undefined) await fs.chmod(nativePath(path), mode).catch(fail);
    if (modifiedMs !== undefined)
      await fs.utimes(nativePath(path), new Date(), new Date(modifiedMs)).catch(fail);
  }

  async stamp(path: string): Promise<Stamp | undefined> {
    const stats = await fs.lstat(nativePath(path), { bigint: true }).catch(() => undefined);
    if (!stats || stats.ctimeNs % 1_000_000_000n === 0n) return undefined;
    return {
      value: `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`,
      changedAt: performance.now() - (Date.now() - Number(stats.ctimeMs)),
    };
  }

  digest(path: string, length: number, signal: AbortSignal): Promise<string> {
    return digestByReading(this, path, length, signal);
  }

  close(): void {}
}

function describe(stats: Stats): Stat {
  const { mode, size, mtimeMs, uid, gid } = stats;
  // Windows has no bit for entering a folder.
  const entering = process.platform === "win32" && stats.isDirectory() ? 0o111 : 0;
  return { ...typeAndMode(mode | entering), size, modifiedMs: mtimeMs, uid, gid };
}

function failAt(path: string): (error: unknown) => never {
  return (error) => {
    const failure = FAILURES[systemCode(error) ?? ""];
    throw fileError(failure ?? "refused", path, MACHINE, failure ? undefined : messageOf(error));
  };
}
