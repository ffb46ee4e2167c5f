import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { systemCode } from "../../protocol/errors.ts";

/** Reads one of SSH's files, without hanging on a FIFO or filling memory from a device. */
export async function readSmallFile(path: string, maxBytes: number): Promise<string> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (stats.isDirectory()) throw new Error("it is a folder");
    if (stats.size > maxBytes) throw new Error(`it is over ${maxBytes} bytes`);
    return stats.isFile() ? new TextDecoder().decode(await file.readFile()).replaceAll(/\r\n?/g, "\n") : "";
  } finally {
    await file.close();
  }
}

export function isAbsent(error: unknown): boolean {
  return systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR";
}
