import { type Box, union } from "../../desktop/geometry.ts";
import { inLines, type Phrase, squared, textOf, type Word } from "./text.ts";

/**
 * How some words on the screen fit a name, best first:
 * - `label`: they spell it, and stand apart or in brackets
 * - `words`: they spell it, amid other words, as "Save" does in "Save As"
 * - `doubtful`: they may be a misreading of it, or the model is unsure of a letter
 */
const FITS = ["label", "words", "doubtful"] as const;
export type Fit = (typeof FITS)[number];

export interface TextMatch {
  /** As it was read. */
  text: string;
  /** The whole phrase that it is in. */
  context: string;
  box: Box;
  fit: Fit;
  /** Whether it would be a label, if it were read right. */
  isApart: boolean;
  /** Whether it spells the name but for signs that look alike: enough to know that it is there. */
  isLegible: boolean;
  score: number;
}

/** No letter of a match that is acted on is less certain than this. */
const SURE = 0.6;
/** Words whose letters are all this certain say what they seem to say. */
const CLEAR = 0.95;
const TOKENS = /(?:[\p{L}\p{N}]|(?<=\d)[.,](?=\d))+|./gu;
/** A lone sign before a label is an icon, if it is less certain than this. */
const ICON = 0.9;
/** What surrounds a name without being part of it. A minus sign or a decimal point before a digit is part of it. */
const TRIMMINGS = /^(?:(?![-.]\d)[\s\p{P}<>|^`√✓×■□●○•►▶▼])+|(?:(?![%#])[\s\p{P}<>|^`√✓×■□●○•►▶▼])+$/gu;
/** In many fonts, a capital I and a small L are the same pixels. */
const TWINS = ["Il"];
/** Signs that a reader tells apart mostly by their neighbours. */
const LOOKALIKES = ["Il1|", "Oo0", "一—–-", ".,"];

/** The model is unreliable about spaces, the width of punctuation and the case of letters such as "s". */
function plain(text: string): string {
  return squared(text)
    .normalize("NFKD")
    .replace(/[\s\p{M}]/gu, "")
    .replace(/[‘’`]/g, "'")
    .replace(/[“”]/g, '"');
}

function bare(text: string): string {
  return plain(text).replace(TRIMMINGS, "") || plain(text);
}

/** In a word of small letters, the model may give a digit for the letter that looks like it, as in "0pen". */
function lettered(text: string): string {
  return text.replace(/(?<!\d)[09](?=[a-z])/g, (digit) => (digit === "0" ? "o" : "g"));
}

function spells(read: string, name: string, twins: string[]): boolean {
  const isSame = (a: string, b: string): boolean =>
    a.toLowerCase() === b.toLowerCase() || twins.some((signs) => signs.includes(a) && signs.includes(b));
  return read.length === name.length && read.split("").every((sign, at) => isSame(sign, name[at] as string));
}

function blurred(text: string): string {
  const one = (sign: string): string =>
    LOOKALIKES.find((signs) => signs.toLowerCase().includes(sign))?.[0] ?? sign;
  return text.toLowerCase().replace(/./g, one);
}

/** The fewest signs to add, drop or replace to make `name` of `read`, or with `anywhere` of some part of it. */
function edits(read: string, name: string, anywhere = false): number {
  let row = Array.from({ length: read.length + 1 }, (_, at) => (anywhere ? 0 : at));
  for (let index = 0; index < name.length; index++) {
    const next = [index + 1];
    for (let at = 0; at < read.length; at++) {
      const replace = (row[at] as number) + Number(read[at] !== name[index]);
      next.push(Math.min(replace, (row[at + 1] as number) + 1, (next[at] as number) + 1));
    }
    row = next;
  }
  return anywhere ? Math.min(...row) : (row.at(-1) as number);
}

function allowedEdits(name: string): number {
  return name.length < 4 ? 0 : name.length < 12 ? 1 : 2;
}

/** Every place that fits the name, best first. */
export function matchName(phrases: Pick<Phrase, "words" | "text">[], given: string): TextMatch[] {
  const name = bare(given);
  const [blurredName, allowed] = [blurred(name), allowedEdits(name)];
  const mended = (text: string): string => (/\d/.test(name) ? text : lettered(text));
  const matches: TextMatch[] = [];
  for (const { words, text: context } of phrases) {
    if (edits(blurred(plain(mended(context))), blurredName, true) > allowed) continue;
    const runs: (TextMatch & { from: number; to: number })[] = [];
    for (let from = 0; from < words.length; from++) {
      for (let to = from + 1; to <= words.length; to++) {
        const run = words.slice(from, to);
        const read = bare(mended(textOf(run)));
        if (read.length > name.length + allowed) break;
        const wrong = edits(blurred(read), blurredName);
        if (wrong > allowed) continue;
        const certainty = Math.min(...run.map(({ confidence }) => confidence));
        // "Saved" is no misreading of a clear "Save", nor "2 errors" of "0 errors".
        if (wrong > 0 && (certainty >= CLEAR || digitsDiffer(read, name))) continue;
        const isSpelt = spells(read, name, TWINS);
        const isApart = standsApart(words, from, to);
        const fit = !isSpelt || certainty < SURE ? "doubtful" : isApart ? "label" : "words";
        const likeness = isSpelt ? 1 : 0.9 - wrong / name.length;
        const score = likeness * certainty * (fit === "words" ? 0.9 : 1);
        runs.push({
          text: textOf(run),
          context,
          box: run.map(({ box }) => box).reduce(union),
          fit,
          isApart,
          isLegible: spells(read, name, LOOKALIKES),
          score,
          from,
          to,
        });
      }
    }
    const taken: typeof runs = [];
    for (const run of runs.sort((a, b) => byFit(a, b) || a.to - a.from - (b.to - b.from)))
      if (taken.every(({ from, to }) => to <= run.from || from >= run.to)) taken.push(run);
    matches.push(...taken.map(({ from: _, to: __, ...match }) => match));
  }
  return matches.sort(byFit);
}

function digitsDiffer(read: string, name: string): boolean {
  const [a, b] = [read, name].map((text) => text.replace(/\D/g, ""));
  return a !== "" && b !== "" && a !== b;
}

function byFit(a: TextMatch, b: TextMatch): number {
  return FITS.indexOf(a.fit) - FITS.indexOf(b.fit) || b.score - a.score;
}

function standsApart(words: Word[], from: number, to: number): boolean {
  const part = (start: number, end?: number): string => squared(textOf(words.slice(start, end)));
  const [before, run, after] = [part(0, from), part(from, to), part(to)];
  const isIcon =
    from === 1 && /^\D$/u.test(before) && words[1]?.isSpaced && (words[0] as Word).confidence < ICON;
  const isNothing = (text: string): boolean => text.replace(TRIMMINGS, "") === "";
  const opens = /[[<|] ?$/.test(before) || /^[[<]/.test(run);
  const closes = /^ ?[\]>|]/.test(after) || /[\]>]$/.test(run);
  // A terminal draws a check box as "[x] Name".
  const isTicked = /^(\[.?\]|\(.?\))$/.test(plain(before));
  return (isNothing(before) || isIcon || isTicked || opens) && (isNothing(after) || (opens && closes));
}

/** Where a line holds this text as whole words, be it across phrases or inside "path/to/name". */
export function matchText(phrases: Phrase[], given: string): TextMatch[] {
  const lines = inLines(phrases).map((line) => {
    const words = line.flatMap(({ words }) =>
      words.flatMap((word, at) =>
        (word.text.match(TOKENS) ?? []).map((text, part) => ({
          ...word,
          text,
          isSpaced: part === 0 && (at === 0 || word.isSpaced),
        })),
      ),
    );
    return { words, text: textOf(words) };
  });
  return matchName(lines, given);
}
