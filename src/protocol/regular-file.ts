import { constants } from "node:fs";
import { open } from "node:fs/promises";

export class FileTooLong extends Error {}

/** Reads a file that a user has named. Undefined for a folder, a device or a FIFO, which might never end. */
export async function readRegularFile(path: string, maxBytes: number): Promise<Buffer | undefined> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const stats = await file.stat();
  if (!stats.isFile()) return undefined;
  const tooLong = (): Error => new FileTooLong(`it is over ${maxBytes} bytes`);
  if (stats.size > maxBytes) throw tooLong();
  // Some files, as in /proc, hold more than their size says.
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of file.createReadStream({ autoClose: false })) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > maxBytes) throw tooLong();
  }
  return Buffer.concat(chunks);
}
