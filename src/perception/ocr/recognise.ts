import { INKED, type Ink } from "./ink.ts";
import type { Models } from "./models.ts";

export interface Sign {
  text: string;
  /** Roughly where its middle is, in pixels from the left of the ink. */
  x: number;
  confidence: number;
  /** How likely the model finds a space between this sign and the one before. */
  space: number;
}

/** The model's input is this high, and it takes one step for so many columns. */
const HEIGHT = 48;
const STEP = 8;
const TEXT_HEIGHT = 34;
/** The time goes with the width, so wide letters are squeezed, down to this many columns for each stroke. */
const STROKE_COLUMNS = 11;
const MAX_SQUEEZE = 0.65;
/** The model reads a bitmap font, such as xterm's, better when it is smaller and bolder. */
const BITMAP = { height: 30, weight: 1.6 };
const MARGIN = 12;
/** Ink lower than this is a dash or some dots, and not tiny letters. */
const MIN_ROWS = 9;

export async function recognise(ink: Ink, { recognise, alphabet }: Models): Promise<Sign[]> {
  const down = (ink.isBitmap ? BITMAP.height : TEXT_HEIGHT) / Math.max(MIN_ROWS, ink.box.height);
  const across = Math.min(down, Math.max(MAX_SQUEEZE * down, STROKE_COLUMNS * strokesPerColumn(ink)));
  const width = Math.ceil((ink.box.width * across + 2 * MARGIN) / STEP) * STEP;
  const { values, stride } = await recognise(planesOf(ink, width, across, down), width, HEIGHT);

  const signs: Sign[] = [];
  for (let at = 0, previous = 0, space = 0, start = 0; at * stride < values.length; at++) {
    const odds = values.subarray(at * stride, (at + 1) * stride);
    let best = 0;
    for (let sign = 1; sign < stride && (odds[best] as number) < 0.5; sign++)
      if ((odds[sign] as number) > (odds[best] as number)) best = sign;
    const text = alphabet[best] as string;
    // To waver between "w" and "W" is no doubt about the letter.
    const twin = /^[a-z]$/i.test(text) ? alphabet.indexOf(String.fromCharCode(text.charCodeAt(0) ^ 32)) : -1;
    const confidence = (odds[best] as number) + (odds[twin] ?? 0);
    const placeOf = (step: number): number => ((step + 0.5) * STEP - MARGIN) / across;
    const last = signs.at(-1);
    space = Math.max(space, odds[stride - 1] as number);
    if (text.trim() === "") previous = best;
    else if (best === previous && last) {
      last.x = placeOf((start + at) / 2);
      last.confidence = Math.max(last.confidence, confidence);
    } else {
      signs.push({ text, x: placeOf(at), confidence, space });
      [previous, space, start] = [best, 0, at];
    }
  }
  return signs;
}

/** Along the row that crosses the most strokes, not counting wide gaps. */
function strokesPerColumn({ box, values }: Ink): number {
  let most = 0;
  for (let start = 0; start < values.length; start += box.width) {
    let [strokes, columns] = [0, 0];
    for (let at = start + 1, last = start; at < start + box.width; at++) {
      if ((values[at] as number) < 2 * INKED || (values[at - 1] as number) >= 2 * INKED) continue;
      strokes++;
      columns += Math.min(at - last, box.height);
      last = at;
    }
    most = Math.max(most, strokes / Math.max(columns, box.width / 2));
  }
  return most;
}

/** Black on white, scaled and in the middle. */
function planesOf({ box, values, isBitmap }: Ink, width: number, across: number, down: number): Float32Array {
  const weight = isBitmap ? BITMAP.weight : 1;
  const size = width * HEIGHT;
  const planes = new Float32Array(3 * size);
  const inkAt = (x: number, y: number): number =>
    x >= 0 && x < box.width ? (values[y * box.width + x] ?? 0) : 0;
  for (let row = 0; row < HEIGHT; row++) {
    const y = (row + 0.5 - HEIGHT / 2) / down + box.height / 2 - 0.5;
    const top = Math.floor(y);
    for (let column = 0; column < width; column++) {
      const x = (column + 0.5 - MARGIN) / across - 0.5;
      const left = Math.floor(x);
      const above = inkAt(left, top) * (left + 1 - x) + inkAt(left + 1, top) * (x - left);
      const below = inkAt(left, top + 1) * (left + 1 - x) + inkAt(left + 1, top + 1) * (x - left);
      planes[row * width + column] = Math.max(
        -1,
        1 - (weight * (above * (top + 1 - y) + below * (y - top))) / 127.5,
      );
    }
  }
  return planes.copyWithin(size, 0, size).copyWithin(2 * size, 0, size);
}
