import { constants } from "node:fs";
import { open, stat } from "node:fs/promises";

export class FileTooLong extends Error {}

/** Reads a file that a user has named. Undefined for a folder, a device or a FIFO, which might never end. */
export async function readRegularFile(path: string, maxBytes: number): Promise<Buffer | undefined> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const stats = await file.stat();
  if (!stats.isFile()) return undefined;
  const tooLong = (): Error => new FileTooLong(`it is over ${maxBytes} bytes`);
  if (stats.size > maxBytes) throw tooLong();
  // Some files, as in /proc, hold more than their size says, and can be read only in whole words.
  const bytes = Buffer.concat(await file.createReadStream({ autoClose: false, end: maxBytes + 7 }).toArray());
  if (bytes.length > maxBytes) throw tooLong();
  return bytes;
}

/** A file of settings or keys, as text. A device, such as /dev/null, counts as empty. */
export async function readSmallFile(path: string, maxBytes: number): Promise<string> {
  const bytes = await readRegularFile(path, maxBytes);
  if (!bytes && (await stat(path)).isDirectory()) throw new Error("it is a folder");
  return new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, "\n");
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
