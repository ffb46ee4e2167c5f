import { hash } from "node:crypto";
import { area, type Box, sharedArea, wholeOf } from "../../desktop/geometry.ts";
import { findCores } from "./detect.ts";
import { takeFixedText } from "./fixed-text.ts";
import { type Ink, inkOf } from "./ink.ts";
import type { Models } from "./models.ts";
import { recognise } from "./recognise.ts";
import { type Job, middleRow, moved, type Phrase, type Piece } from "./text.ts";
import { phrasesOf } from "./words.ts";

const REMEMBERED = 5000;

/** What ink has said before, so that text which has only moved, as by scrolling, is not recognised again. */
const remembered = new Map<string, Phrase[]>();

export async function readStrip(job: Job, models: Models, signal: AbortSignal): Promise<Piece[]> {
  const taken = [...job.known];
  const take = (box: Box): boolean => {
    const repeats = (other: Box): boolean => sharedArea(box, other) > area(box) / 2;
    if (middleRow(box) < job.top || middleRow(box) >= job.bottom || taken.some(repeats)) return false;
    taken.push(box);
    return true;
  };

  const pieces: Piece[] = takeFixedText(job)
    .filter(({ box }) => take(box))
    .map((phrase) => ({ box: phrase.box, phrases: [phrase] }));
  const inks = (await findCores(job, models)).flatMap((core) => inkOf(job, core));
  for (const ink of inks.sort((a, b) => b.box.width - a.box.width)) {
    const { box } = ink;
    signal.throwIfAborted();
    if (take(box))
      pieces.push(moved({ box: wholeOf(box), phrases: await readInk(ink, models) }, box.x, box.y));
  }
  return pieces;
}

async function readInk(ink: Ink, models: Models): Promise<Phrase[]> {
  const key = `${ink.box.width} ${hash("sha1", ink.values, "base64")}`;
  const phrases = remembered.get(key) ?? phrasesOf(ink, await recognise(ink, models));
  remembered.delete(key);
  remembered.set(key, phrases);
  if (remembered.size > REMEMBERED) remembered.delete(remembered.keys().next().value as string);
  return phrases;
}
