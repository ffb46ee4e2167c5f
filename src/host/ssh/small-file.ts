import { stat } from "node:fs/promises";
import { readRegularFile } from "../../protocol/regular-file.ts";

/** One of SSH's files as text. A device, such as /dev/null, counts as empty. */
export async function readSmallFile(path: string, maxBytes: number): Promise<string> {
  const bytes = await readRegularFile(path, maxBytes);
  if (!bytes && (await stat(path)).isDirectory()) throw new Error("it is a folder");
  return new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, "\n");
}

/** Each line that is not empty, with its number. No list of them all is made. */
export function* linesOf(text: string): Generator<[line: string, number: number]> {
  for (let [start, number] = [0, 1]; start < text.length; number++) {
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    if (end > start) yield [text.slice(start, end), number];
    start = end + 1;
  }
}
