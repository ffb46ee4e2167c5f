import { type Box, union } from "../../desktop/geometry.ts";
import { INKED, type Ink, inkedSpans } from "./ink.ts";
import type { Sign } from "./recognise.ts";
import { median, type Phrase, squared, textOf, type Word } from "./text.ts";

// The model knows what is written, but only roughly where, and it often leaves out spaces. The ink knows the rest.

/** A sign with its columns, and the bare columns before it. */
interface Placed extends Sign {
  left: number;
  right: number;
  gap: number;
}

/** A line's usual measures, in pixels. */
interface Spacing {
  pitch: number;
  usualGap: number;
  height: number;
}

const WIDE = /[\u2e80-\u9fff\uff00-\uffef]/;
const HAN = /\p{Script=Han}/u;
/** Less sure than this, it is an icon or a pattern. */
const MIN_CONFIDENCE = 0.6;
const MENDED = 0.8;
/** In heights of the line. */
const CLEAR_GAP = 0.3;

/** The phrases in some ink, placed from its top left corner. */
export function phrasesOf(ink: Ink, signs: Sign[]): Phrase[] {
  // The model likes Chinese commas and brackets even in English.
  const isChinese = signs.some(({ text }) => HAN.test(text));
  const narrowed = (text: string): string => (isChinese ? text : text.replace("。", ".").normalize("NFKC"));
  const placed = place(
    ink,
    signs.map((sign) => ({ ...sign, text: narrowed(squared(sign.text)) })),
  );
  if (ink.isBitmap) mendByShape(ink, placed);
  const pitch = pitchOf(placed, ink.box.height);
  const usualGap = median(placed.slice(1).map(({ gap }) => gap)) ?? 0;

  const phrases: Placed[][][] = [];
  const spaced = new Set<Placed>();
  for (const [index, sign] of placed.entries()) {
    const before = placed[index - 1];
    const joint = before ? jointOf(before, sign, { pitch, usualGap, height: ink.box.height }) : "apart";
    if (joint === "apart") phrases.push([]);
    if (joint === "space") spaced.add(sign);
    if (joint !== "none" || HAN.test(sign.text + before?.text)) phrases.at(-1)?.push([]);
    phrases.at(-1)?.at(-1)?.push(sign);
  }
  return phrases
    .map((groups) => {
      const words: Word[] = groups.map((group) => ({
        text: group.map(({ text }) => text).join(""),
        box: boxOf(ink, (group[0] as Placed).left, (group.at(-1) as Placed).right),
        isSpaced: spaced.has(group[0] as Placed),
        confidence: Math.min(
          1,
          ...group.filter(({ text }) => /[\p{L}\p{N}]/u.test(text)).map((sign) => sign.confidence),
        ),
      }));
      const all = groups.flat();
      const confidence = all.reduce((sum, sign) => sum + sign.confidence, 0) / all.length;
      return { text: textOf(words), box: words.map(({ box }) => box).reduce(union), words, confidence };
    })
    .filter(({ confidence }) => confidence >= MIN_CONFIDENCE);
}

/** Two signs part at the widest gap between their middles. Ink between clear gaps there is no sign's, but an icon. */
function place({ box, values }: Ink, signs: Sign[]): Placed[] {
  const spans = inkedSpans(values, box.width, { left: 0, right: box.width });
  const gaps = spans.slice(1).map(({ left }, index) => ({ from: spans[index]?.right ?? 0, to: left }));
  const clear = CLEAR_GAP * box.height;
  const between = (left: number, right: number): typeof gaps =>
    gaps.filter(({ from, to }) => (from + to) / 2 > left && (from + to) / 2 <= right);
  const placed: Placed[] = [];
  for (const sign of signs) {
    const before = placed.at(-1);
    const near = between(before?.x ?? 0, sign.x);
    const widest = before ? near.toSorted((a, b) => b.to - b.from - (a.to - a.from)).slice(0, 1) : [];
    const parting = near.filter((gap) => gap.to - gap.from >= clear || widest.includes(gap));
    const half = before
      ? Math.min(box.width - 1, Math.max(before.left, Math.round((before.x + sign.x) / 2)))
      : 0;
    const [from, to] = [parting[0]?.from ?? half, parting.at(-1)?.to ?? half];
    if (before) before.right = Math.max(before.left + 1, from);
    placed.push({ ...sign, left: to, right: box.width, gap: to - from });
  }
  const last = placed.at(-1);
  const after =
    last && between(Math.max(last.x, last.left), box.width).find(({ from, to }) => to - from >= clear);
  if (last && after) last.right = after.from;
  return placed;
}

/** A bitmap font's "g" is much like a "9" and its stops are little crosses, but their places in the line tell. */
function mendByShape(ink: Ink, placed: Placed[]): void {
  const shapes = placed.map((sign) => {
    const { y, height } = boxOf(ink, sign.left, sign.right);
    return { sign, height, bottom: y + height };
  });
  const letters = shapes.filter(({ sign }) => /[a-z\d]/i.test(sign.text));
  const baseline = median(
    letters.filter(({ sign }) => !/[gjpqyJQ9]/.test(sign.text)).map(({ bottom }) => bottom),
  );
  if (baseline === undefined) return;
  const tallest = Math.max(
    ...letters.map(({ sign, height, bottom }) =>
      /[9g]/.test(sign.text) ? height : height - bottom + baseline,
    ),
  );
  for (const { sign, height, bottom } of shapes) {
    const mend = (text: string): unknown =>
      Object.assign(sign, { text, confidence: Math.max(sign.confidence, MENDED) });
    const isNarrow = sign.right - sign.left < 0.45 * tallest;
    if (/[9g]/.test(sign.text)) mend(bottom > baseline + 1 ? "g" : "9");
    else if (/[0Oo]/.test(sign.text) && height < 0.78 * tallest) mend("o");
    else if (/[t+*]/.test(sign.text) && isNarrow && bottom > baseline) mend(height < tallest / 2 ? "." : ":");
  }
}

function middleOf({ left, right }: Placed): number {
  return (left + right) / 2;
}

/** The usual distance from one Latin letter to the next. */
function pitchOf(placed: Placed[], height: number): number {
  const steps = placed.flatMap((sign, index) => {
    const before = placed[index - 1];
    if (!before || sign.gap > height / 2 || WIDE.test(sign.text) !== WIDE.test(before.text)) return [];
    return (middleOf(sign) - middleOf(before)) * (WIDE.test(sign.text) ? 0.55 : 1);
  });
  return median(steps) ?? 0.65 * height;
}

function jointOf(
  before: Placed,
  sign: Placed,
  { pitch, usualGap, height }: Spacing,
): "none" | "space" | "apart" {
  const wide = [before, sign].filter(({ text }) => WIDE.test(text));
  // In pitches: 1 for neighbours, and 2 across one space of a terminal.
  const distance = (middleOf(sign) - middleOf(before)) / pitch - 0.45 * wide.length;
  const gap = sign.gap / pitch;
  // Chinese punctuation fills only a corner of its square.
  if (wide.some(({ text }) => !HAN.test(text))) return gap > 3 ? "apart" : gap > 2 ? "space" : "none";
  if (distance > 2.45 && gap > 1.4) return "apart";
  const extra = (sign.gap - Math.min(usualGap, pitch / 3)) / pitch;
  const isSpace =
    (wide.length === 0 && sign.gap > 0.6 * height && /^\w\w$/.test(before.text + sign.text)) ||
    (sign.space > 0.5 && extra > 0.1) ||
    (sign.space > 0.005 && extra > 0.28 && distance > 1.14) ||
    (wide.length === 0 && extra > 0.5 && distance > 1.2) ||
    (extra > 0.4 && distance > 1.55);
  return isSpace ? "space" : "none";
}

function boxOf({ box, values }: Ink, left: number, right: number): Box {
  const isInked = (y: number): boolean =>
    values.subarray(y * box.width + left, y * box.width + right).some((value) => value >= INKED);
  let [top, bottom] = [0, box.height];
  while (top < bottom - 1 && !isInked(top)) top++;
  while (top < bottom - 1 && !isInked(bottom - 1)) bottom--;
  return { x: left, y: top, width: right - left, height: bottom - top };
}
