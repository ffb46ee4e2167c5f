import type { Box } from "../../desktop/geometry.ts";

export interface Word {
  /** In Chinese, each character is a word. */
  text: string;
  box: Box;
  /** Whether a space comes before it. */
  isSpaced: boolean;
  /** That of its least certain letter or digit, from 0 to 1. */
  confidence: number;
}

/** Words that stand together, apart from others: a label, a table's cell, a line of prose. */
export interface Phrase {
  text: string;
  box: Box;
  words: Word[];
  /** From 0 to 1. */
  confidence: number;
}

/** Pixels, three bytes each. */
export interface Strip {
  rgb: Uint8Array;
  width: number;
  height: number;
}

/** What was read in one go. It holds for as long as the pixels in its box stay as they are. */
export interface Piece {
  box: Box;
  phrases: Phrase[];
}

/** To read the text whose middle lies in the rows from `top` up to `bottom`. The other rows are there for context. */
export interface Job extends Strip {
  top: number;
  bottom: number;
  /** Where the text is known already. */
  known: Box[];
}

export type Answer = { pieces: Piece[] } | { failure: string; isMissing: boolean };

export function textOf(words: Word[]): string {
  return words.map(({ text, isSpaced }, index) => (isSpaced && index > 0 ? ` ${text}` : text)).join("");
}

/** The model takes one kind of square bracket for another. */
export function squared(text: string): string {
  return text.replace(/[【［]/g, "[").replace(/[】］]/g, "]");
}

export function middleRow({ y, height }: Box): number {
  return y + height / 2;
}

export function moved({ box, phrases }: Piece, right: number, down: number): Piece {
  const move = <T extends { box: Box }>(part: T): T => ({
    ...part,
    box: { ...part.box, x: part.box.x + right, y: part.box.y + down },
  });
  return move({ box, phrases: phrases.map((phrase) => move({ ...phrase, words: phrase.words.map(move) })) });
}

/** Phrases in lines, from the top down and from left to right. */
export function inLines<T extends { box: Box }>(phrases: readonly T[]): T[][] {
  const lines: T[][] = [];
  for (const phrase of phrases.toSorted((a, b) => middleRow(a.box) - middleRow(b.box))) {
    const first = lines.at(-1)?.[0]?.box;
    const reach = first ? Math.max(first.height, phrase.box.height) / 2 : 0;
    if (first && middleRow(phrase.box) - middleRow(first) < reach) lines.at(-1)?.push(phrase);
    else lines.push([phrase]);
  }
  return lines.map((line) => line.sort((a, b) => a.box.x - b.box.x));
}

export function median(values: number[]): number | undefined {
  return values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];
}
