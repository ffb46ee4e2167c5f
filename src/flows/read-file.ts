import { messageOf, RdpError, systemCode } from "../protocol/errors.ts";
import { FileTooLong, readRegularFile } from "../protocol/regular-file.ts";

export async function readBounded(path: string, maxBytes: number): Promise<Buffer> {
  const bytes = await readRegularFile(path, maxBytes).catch((error) => {
    if (error instanceof FileTooLong)
      throw new RdpError("limit_exceeded", `${path} is over ${maxBytes / 1024 / 1024} MiB.`, "Split it.");
    throw ["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "")
      ? new RdpError("not_found", `There is no file ${path}.`, "Check the path.")
      : new RdpError("permission_denied", `Cannot read ${path}: ${messageOf(error)}.`, "Check its rights.");
  });
  if (!bytes) throw new RdpError("usage", `${path} is not a regular file.`, "Name a file.");
  return bytes;
}

/** UTF-16 goes by its byte order mark. Undefined if the bytes are not text in that encoding. */
export function decode(bytes: Buffer, encoding = "utf-8"): string | undefined {
  const marked = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" }[bytes.toString("hex", 0, 2)];
  try {
    const text = new TextDecoder(marked ?? encoding, { fatal: true }).decode(bytes);
    return text.includes("\0") ? undefined : text.replaceAll(/\r\n?/g, "\n");
  } catch {
    return undefined;
  }
}
