import { setImmediate } from "node:timers/promises";
import { area, type Box, type Size, sharedArea } from "../../desktop/geometry.ts";
import type { Template } from "./template.ts";

/** Three bytes a pixel. */
export type Pixels = Size & { rgb: Uint8Array };

export interface Likeness {
  box: Box;
  /** The share of the template's variance that the place explains: 1 if it has the very same pixels. */
  score: number;
  /** False if some detail differs, such as one digit of a label. */
  isSure: boolean;
}

/** Some of a template's pixels, and how much squared error a likeness may have in them. */
interface Probes {
  offsets: Int32Array;
  colours: Uint8Array;
  allowed: number;
}

const MIN_SCORE = 0.8;
/** A few probes rule out nearly every place; more of them rank the rest. They err on the side of keeping one. */
const FEW = 48;
const MANY = 768;
const PROBE_SLACK = 1.5;
const MAX_LIKENESSES = 100;
/** Bounds the pixels that are compared in full. */
const MAX_COMPARED = 50_000_000;
/** A detail is a square of this side. It differs if its error is above what JPEG makes, in levels of a channel. */
const DETAIL = 4;
const DETAIL_ERROR = 14;
const SLICE_MS = 10;

/** The places that look like the template, best first. It lets other work run as it goes. */
export async function findLikenesses(
  screen: Pixels,
  template: Template,
  signal: AbortSignal,
): Promise<Likeness[]> {
  const [few, many] = [probesOf(template, FEW, screen.width), probesOf(template, MANY, screen.width)];
  const { width, height } = template;
  let sliceEnd = 0;
  const breathe = async (): Promise<void> => {
    if (performance.now() < sliceEnd) return;
    await setImmediate();
    signal.throwIfAborted();
    sliceEnd = performance.now() + SLICE_MS;
  };

  const places: { box: Box; error: number }[] = [];
  for (let y = 0; y + height <= screen.height; y++) {
    await breathe();
    for (let x = 0, at = y * screen.width * 3; x + width <= screen.width; x++, at += 3) {
      if (errorAt(screen.rgb, at, few) > few.allowed) continue;
      const error = errorAt(screen.rgb, at, many);
      if (error <= many.allowed) places.push({ box: { x, y, width, height }, error });
    }
  }

  const found: Likeness[] = [];
  let compared = 0;
  for (const { box } of places.sort((a, b) => a.error - b.error)) {
    const overlaps = (other: Likeness): boolean => sharedArea(other.box, box) > area(box) / 2;
    if (found.some(overlaps)) continue;
    await breathe();
    const likeness = compare(screen, template, box);
    if (likeness.score >= MIN_SCORE) found.push(likeness);
    compared += area(box);
    if (found.length >= MAX_LIKENESSES || compared > MAX_COMPARED) break;
  }
  return found.sort((a, b) => b.score - a.score);
}

/** Every other probe is drawn by its share of the variance, so that a small mark on a wide ground is among them. */
function probesOf({ width, rgba, opaque, spread }: Template, count: number, screenWidth: number): Probes {
  const total = spread.reduce((sum, each) => sum + each, 0);
  const marked: number[] = [];
  for (let at = 0, sum = 0; at < spread.length; at++) {
    sum += spread[at] as number;
    while (marked.length + 0.5 < (sum / total) * (count / 2)) marked.push(at);
  }
  // Steps of the golden ratio scatter evenly, whatever the template's width.
  const scattered = (turn: number, length: number): number =>
    Math.floor(((turn * 0.6180339887) % 1) * length);
  const chosen = marked.flatMap((_, turn) => [
    marked[scattered(turn, marked.length)] as number,
    scattered(turn + 1, opaque.length),
  ]);
  const pixels = chosen.map((at) => opaque[at] as number);
  return {
    offsets: Int32Array.from(
      pixels,
      (pixel) => (Math.floor(pixel / width) * screenWidth + (pixel % width)) * 3,
    ),
    colours: Uint8Array.from(pixels.flatMap((pixel) => [...rgba.subarray(pixel * 4, pixel * 4 + 3)])),
    allowed: PROBE_SLACK * (1 - MIN_SCORE) * chosen.reduce((sum, at) => sum + (spread[at] as number), 0),
  };
}

/** Stops counting once the error is more than allowed. */
function errorAt(rgb: Uint8Array, start: number, { offsets, colours, allowed }: Probes): number {
  let error = 0;
  for (let probe = 0; probe < offsets.length && error <= allowed; probe++)
    error += distance(rgb, start + (offsets[probe] as number), colours, probe * 3);
  return error;
}

function distance(a: Uint8Array, at: number, b: Uint8Array, from: number): number {
  const red = (a[at] as number) - (b[from] as number);
  const green = (a[at + 1] as number) - (b[from + 1] as number);
  const blue = (a[at + 2] as number) - (b[from + 2] as number);
  return red * red + green * green + blue * blue;
}

function compare(screen: Pixels, { width, height, rgba, opaque, spread }: Template, box: Box): Likeness {
  const across = Math.ceil(width / DETAIL);
  const details = new Uint32Array(across * Math.ceil(height / DETAIL));
  let [error, variance, worst] = [0, 0, 0];
  for (let at = 0; at < opaque.length; at++) {
    const pixel = opaque[at] as number;
    const [x, y] = [pixel % width, Math.floor(pixel / width)];
    const here = distance(screen.rgb, ((box.y + y) * screen.width + box.x + x) * 3, rgba, pixel * 4);
    const detail = Math.floor(y / DETAIL) * across + Math.floor(x / DETAIL);
    (details[detail] as number) += here;
    worst = Math.max(worst, details[detail] as number);
    error += here;
    variance += spread[at] as number;
  }
  return { box, score: 1 - error / variance, isSure: worst <= 3 * (DETAIL * DETAIL_ERROR) ** 2 };
}
