import type { Box } from "../../desktop/geometry.ts";
import type { Core } from "./detect.ts";
import { EDGE, lineAround, step } from "./line.ts";
import { median, type Strip } from "./text.ts";

/** Some text without its colours, its background or its frame: 0 is paper and 255 is the strongest ink. */
export interface Ink {
  box: Box;
  values: Uint8Array;
  /** Whether it is drawn without smoothing, in one colour or a few. */
  isBitmap: boolean;
}

/** From this value on, a pixel is part of a letter. */
export const INKED = 64;
const BITMAP_SHADES = 5;
/** Gaps, in heights of the line: one that parts texts for sure, and one that a text's outskirts may lie behind. */
const WIDE_GAP = 1.8;
const NEAR_GAP = 0.45;

/** Columns from `left` up to `right`. */
interface Span {
  left: number;
  right: number;
}

/** Cuts a line into pieces at rules, at changes of background and at wide gaps. */
export function inkOf(strip: Strip, core: Core): Ink[] {
  const box = lineAround(strip, core);
  const line = copyOf(strip, box);
  eraseUnderlines(line);
  const [first, last] = [core.box.x - box.x, core.box.x + core.box.width - box.x];

  return grounds(line)
    .filter(({ left, right }) => right > first && left < last)
    .flatMap((ground) => {
      const values = distances(line, ground);
      const marks = inkedSpans(values, line.width, ground);
      const isNear = ({ left, right }: Span): boolean =>
        right > first - core.reach && left < last + core.reach;
      const highlights = marks.filter((mark) => invertHighlight(values, line.width, mark));
      const stretches = [
        ground.left,
        ...highlights.flatMap(({ left, right }) => [left, right]),
        ground.right,
      ];
      return stretches.slice(1).flatMap((right, at) => {
        const spans = inkedSpans(values, line.width, { left: stretches[at] as number, right });
        const pieces = bridged(spans, NEAR_GAP * box.height).filter(isNear);
        return bridged(pieces, WIDE_GAP * box.height).map((span) => cut(values, box, span));
      });
    });
}

/** The line's pixels, below one row of what is above it. */
function copyOf(strip: Strip, { x, y, width, height }: Box): Strip {
  const rgb = new Uint8Array(width * (height + 1) * 3);
  for (let row = 0; row <= height; row++) {
    const from = (Math.max(0, y + row - 1) * strip.width + x) * 3;
    rgb.set(strip.rgb.subarray(from, from + width * 3), row * width * 3);
  }
  return { rgb, width, height: height + 1 };
}

function eraseUnderlines({ rgb, width, height }: Strip): void {
  for (let y = Math.ceil(height * 0.7); y < height; y++) {
    for (let x = 0, start = 0; x <= width; x++) {
      if (x < width && step(rgb, y * width + x, x) > EDGE) continue;
      if (x - start > 1.4 * height) rgb.copyWithin((y * width + start) * 3, start * 3, x * 3);
      start = x + 1;
    }
  }
}

/** The stretches that have one background each, with a bare column that shows it, if there is one. */
function grounds({ rgb, width, height }: Strip): (Span & { bare?: number })[] {
  const isBare = (x: number): boolean => {
    for (let at = width + x; at < width * height; at += width)
      if (step(rgb, at, at - width) > EDGE / 2 || step(rgb, at, x) > EDGE) return false;
    return true;
  };
  const found: (Span & { bare?: number })[] = [{ left: 0, right: width }];
  for (let x = 0, previous = -1; x < width; x++) {
    if (!isBare(x)) continue;
    const ground = found.at(-1) as (typeof found)[number];
    if (previous >= 0 && step(rgb, x, previous) > EDGE / 2) {
      // Letters between the two go with the background that is above them.
      let border = previous + 1;
      while (border < x && step(rgb, border, previous) < step(rgb, border, x)) border++;
      ground.right = border;
      found.push({ left: border, right: width, bare: x });
    } else ground.bare ??= x;
    previous = x;
  }
  return found;
}

/** How far each pixel of a stretch is from its background, up to 255 for the furthest. */
function distances(
  { rgb, width, height }: Strip,
  { left, right, bare }: Span & { bare?: number },
): Uint8Array {
  const values = new Uint8Array(width * (height - 1));
  let furthest = 2 * EDGE;
  for (let y = 1; y < height; y++) {
    for (let x = left; x < right; x++) {
      const [at, paper] = [(y * width + x) * 3, (bare === undefined ? x : y * width + bare) * 3];
      const sum =
        Math.abs((rgb[at] as number) - (rgb[paper] as number)) +
        Math.abs((rgb[at + 1] as number) - (rgb[paper + 1] as number)) +
        Math.abs((rgb[at + 2] as number) - (rgb[paper + 2] as number));
      values[(y - 1) * width + x] = sum / 3;
      furthest = Math.max(furthest, sum / 3);
    }
  }
  // A faint text beside a strong one is to count as ink too.
  return values.map((value) => 255 * (value / furthest) ** 0.8);
}

/** A terminal's highlight is hardly taller than its letters, so it looks like a block of ink with holes. */
function invertHighlight(values: Uint8Array, width: number, { left, right }: Span): boolean {
  const height = values.length / width;
  if (right - left < 1.2 * height) return false;
  const rows = Array.from({ length: height }, (_, y) => values.subarray(y * width + left, y * width + right));
  const level = median(rows.flatMap((row) => [...row])) as number;
  const share = (row: Uint8Array): number => row.filter((value) => value === level).length / row.length;
  const solid = rows.map((row) => share(row) > 0.9);
  const [top, bottom] = [solid.indexOf(true), rows.findLastIndex((row) => share(row) > 0.5)];
  if (level < INKED || top < 0) return false;
  for (const [y, row] of rows.entries())
    row.set(row.map((value) => (y >= top && y <= bottom ? Math.abs(value - level) : 0)));
  return true;
}

/** The runs of columns that have ink. */
export function inkedSpans(values: Uint8Array, width: number, { left, right }: Span): Span[] {
  const spans: Span[] = [];
  for (let x = left; x < right; x++) {
    let at = x;
    while (at < values.length && (values[at] as number) < INKED) at += width;
    if (at >= values.length) continue;
    const last = spans.at(-1);
    if (last?.right === x) last.right++;
    else spans.push({ left: x, right: x + 1 });
  }
  return spans;
}

function bridged(spans: Span[], gap: number): Span[] {
  const wider: Span[] = [];
  for (const span of spans) {
    const last = wider.at(-1);
    if (last && span.left - last.right < gap) last.right = span.right;
    else wider.push({ ...span });
  }
  return wider;
}

function cut(line: Uint8Array, box: Box, { left, right }: Span): Ink {
  const width = right - left;
  const values = new Uint8Array(width * box.height);
  for (let y = 0; y < box.height; y++)
    values.set(line.subarray(y * box.width + left, y * box.width + right), y * width);
  const strongest = values.reduce((a, b) => Math.max(a, b));
  return {
    box: { ...box, x: box.x + left, width },
    values: values.map((value) => (value * 255) / strongest),
    isBitmap: new Set(values).size <= BITMAP_SHADES,
  };
}
