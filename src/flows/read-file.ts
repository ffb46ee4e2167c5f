import { isAbsent, messageOf, RdpError } from "../protocol/errors.ts";
import { FileTooLong, readRegularFile } from "../protocol/regular-file.ts";

export async function readBounded(path: string, maxBytes: number): Promise<Buffer> {
  const bytes = await readRegularFile(path, maxBytes).catch((error) => {
    if (error instanceof FileTooLong)
      throw new RdpError("limit_exceeded", `${path} is over ${maxBytes / 1024 / 1024} MiB.`, "Split it.");
    throw isAbsent(error)
      ? new RdpError("not_found", `There is no file ${path}.`, "Check the path.")
      : new RdpError("permission_denied", `Cannot read ${path}: ${messageOf(error)}.`, "Check its rights.");
  });
  if (!bytes) throw new RdpError("usage", `${path} is not a regular file.`, "Name a file.");
  return bytes;
}
