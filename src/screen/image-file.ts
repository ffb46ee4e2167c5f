import { constants } from "node:fs";
import { access, type FileHandle, open, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, RdpError, systemCode } from "../protocol/errors.ts";

const { O_WRONLY, O_CREAT, O_EXCL, O_NONBLOCK } = constants;

/** Writes an image as the caller's own process would: a new file gets its umask, and an old one keeps its mode. */
export async function writeImage(path: string, image: Buffer, umask: number): Promise<void> {
  let file: FileHandle | undefined;
  try {
    refuseDescriptor(path);
    file = await open(path, O_WRONLY | O_NONBLOCK).catch(async (error) => {
      if (systemCode(error) !== "ENOENT") throw error;
      const created = await open(path, O_WRONLY | O_CREAT | O_EXCL);
      await created.chmod(0o666 & ~umask).catch(() => {});
      return created;
    });
    if (!(await file.stat()).isFile()) throw notAFile(path);
    // Emptying it first would make ext4 flush the file to disk when it is closed.
    await file.writeFile(image);
    await file.truncate(image.length);
  } catch (error) {
    throw error instanceof RdpError ? error : explain(error, path);
  } finally {
    await file?.close();
  }
}

/** Finds the usual reasons why `writeImage` would fail, while it is still time to send no input. */
export async function checkImagePath(path: string): Promise<void> {
  try {
    refuseDescriptor(path);
    const found = await stat(path).catch((error) =>
      systemCode(error) === "ENOENT" ? undefined : Promise.reject(error),
    );
    if (found && !found.isFile()) throw notAFile(path);
    await access(found ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw error instanceof RdpError ? error : explain(error, path);
  }
}

/** In the broker, /dev/stdout and /dev/fd/3 are not the caller's. */
function refuseDescriptor(path: string): void {
  if (/^\/(dev\/(std|fd\/)|proc\/)/.test(path)) throw notAFile(path);
}

function notAFile(path: string): RdpError {
  return new RdpError("usage", `${path} is not a regular file.`, "Give --out the name of an image file.");
}

function explain(error: unknown, path: string): RdpError {
  switch (systemCode(error)) {
    case "ENOENT":
    case "ENOTDIR":
      return new RdpError(
        "not_found",
        `The folder ${dirname(path)} does not exist.`,
        "Make it, or change --out.",
      );
    case "EISDIR":
    case "ENXIO":
      return notAFile(path);
    case "ENOSPC":
    case "EDQUOT":
      return new RdpError("no_space", `There is no room for ${path}.`, "Free some space, or change --out.");
    default:
      return new RdpError(
        "permission_denied",
        `Cannot write the image: ${messageOf(error)}`,
        "Change --out.",
      );
  }
}
