import { constants } from "node:fs";
import { open } from "node:fs/promises";

/** Reads a key or a known_hosts file, without hanging on a FIFO or filling memory from a device. */
export async function readSmallFile(path: string, maxBytes: number): Promise<string> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (stats.isDirectory()) throw new Error("it is a folder");
    if (stats.size > maxBytes) throw new Error(`it is over ${maxBytes} bytes`);
    return stats.isFile() ? new TextDecoder().decode(await file.readFile()) : "";
  } finally {
    await file.close();
  }
}
