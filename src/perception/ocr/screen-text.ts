import { join } from "node:path";
import { type Box, covers, grown, intersection, union, wholeOf } from "../../desktop/geometry.ts";
import { dataFolder } from "../../protocol/caller-paths.ts";
import type { Caller } from "../../protocol/messages.ts";
import type { Frame } from "../../screen/frame.ts";
import type { Mirror } from "../../screen/mirror.ts";
import { Engine } from "./engine.ts";
import { ScreenReader } from "./reader.ts";
import { inLines, middleRow, type Phrase, textOf } from "./text.ts";

/** So much is read around a region, since half a letter reads as another. */
const SURROUNDINGS = 24;

const engine = new Engine();
const readers = new WeakMap<Mirror, ScreenReader>();

/** The words that have their middle in a region of a frame which came from `mirror`, in reading order. */
export async function readPhrases(
  mirror: Mirror,
  frame: Frame,
  region: Box,
  { caller, signal }: { caller: Caller; signal: AbortSignal },
): Promise<Phrase[]> {
  const area = intersection(grown(region, SURROUNDINGS), wholeOf(frame));
  if (!area) return [];
  const reader = readers.getOrInsertComputed(mirror, () => new ScreenReader());
  const folder = join(dataFolder(caller), "ocr");
  const phrases = await reader.read(frame, area, (job) => engine.read(job, folder, signal), signal);
  const inside = phrases.flatMap((phrase) => {
    const words = phrase.words.filter(({ box }) =>
      covers(region, { x: box.x + (box.width >> 1), y: Math.floor(middleRow(box)) }),
    );
    if (words.length === 0) return [];
    return { ...phrase, words, text: textOf(words), box: words.map(({ box }) => box).reduce(union) };
  });
  return inLines(inside).flat();
}

/** A line for each line, with two spaces between its phrases. */
export function asText(phrases: Phrase[]): string {
  return inLines(phrases)
    .map((line) => line.map(({ text }) => text).join("  "))
    .join("\n");
}
