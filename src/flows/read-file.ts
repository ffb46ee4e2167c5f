import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { messageOf, RdpError, systemCode } from "../protocol/errors.ts";

/** Reads a user's file, without hanging on a FIFO or filling memory from a device. */
export async function readBounded(path: string, maxBytes: number): Promise<Buffer> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch((error) => {
    throw ["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "")
      ? new RdpError("not_found", `There is no file ${path}.`, "Check the path.")
      : new RdpError("permission_denied", `Cannot read ${path}: ${messageOf(error)}.`, "Check its rights.");
  });
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new RdpError("usage", `${path} is not a regular file.`, "Name a file.");
    if (stats.size > maxBytes)
      throw new RdpError("limit_exceeded", `${path} is over ${maxBytes / 1024 / 1024} MiB.`, "Split it.");
    return await file.readFile();
  } finally {
    await file.close();
  }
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
