// A frame is one binary message: the screen's width and height, then tiles. A tile is its box, then its
// pixels as stretches that either spell out new colours or repeat the last one. Numbers are 16 bits,
// low byte first. Unlike PNG or deflate, this takes only a few milliseconds for a screen at either end.
import type { Box, Size } from "../../desktop/geometry.ts";

/** In the first byte of a stretch. Its other bits are the length; 0 there means that 16 bits of it follow. */
const REPEAT = 0x80;
const LONGEST_SHORT = 0x7f;
const LONGEST = 0xffff;
const OPAQUE = 0xff00_0000;

export interface Tile {
  box: Box;
  rgba: Uint8ClampedArray<ArrayBuffer>;
}

export function frameHeader({ width, height }: Size): Uint8Array {
  return new Uint8Array(Uint16Array.of(width, height).buffer);
}

let scratch = new Uint8Array(0);

/** `rgb` holds the box's rows, three bytes a pixel. */
export function encodeTile({ x, y, width, height }: Box, rgb: Uint8Array): Uint8Array {
  const count = width * height;
  if (scratch.length < count * 4 + 8) scratch = new Uint8Array(count * 4 + 8);
  const out = scratch;
  out.set(new Uint8Array(Uint16Array.of(x, y, width, height).buffer));
  const pixels = new DataView(rgb.buffer, rgb.byteOffset, rgb.length);
  let to = 8;
  /** Where the length of the open stretch of new colours is, if one is open. */
  let open = -1;
  for (let at = 0; at < rgb.length; ) {
    if (open < 0 || out[open] === LONGEST_SHORT) {
      open = to++;
      out[open] = 0;
    }
    out[open] = (out[open] as number) + 1;
    out[to++] = rgb[at++] as number;
    out[to++] = rgb[at++] as number;
    out[to++] = rgb[at++] as number;

    // Within a repeat each byte equals the third before it, which can be tested four at a time.
    const limit = Math.min(rgb.length, at + LONGEST * 3);
    let end = at;
    while (end + 4 <= limit && pixels.getInt32(end, true) === pixels.getInt32(end - 3, true)) end += 4;
    while (end < limit && rgb[end] === rgb[end - 3]) end++;
    const repeats = ((end - at) / 3) | 0;
    if (repeats === 0) continue;
    out[to++] = REPEAT | (repeats > LONGEST_SHORT ? 0 : repeats);
    if (repeats > LONGEST_SHORT) {
      out[to++] = repeats;
      out[to++] = repeats >> 8;
    }
    at += repeats * 3;
    open = -1;
  }
  return out.slice(0, to);
}

export function decodeFrame(bytes: Uint8Array): Size & { tiles: Tile[] } {
  let at = 0;
  const number = (): number => (bytes[at++] as number) | ((bytes[at++] as number) << 8);
  const frame = { width: number(), height: number(), tiles: [] as Tile[] };
  while (at < bytes.length) {
    const box = { x: number(), y: number(), width: number(), height: number() };
    const pixels = new Int32Array(box.width * box.height);
    at = decodePixels(bytes, at, pixels);
    frame.tiles.push({ box, rgba: new Uint8ClampedArray(pixels.buffer) });
  }
  return frame;
}

/** Returns where in `bytes` the pixels end. */
function decodePixels(bytes: Uint8Array, start: number, pixels: Int32Array): number {
  let at = start;
  let colour = 0;
  for (let to = 0; to < pixels.length && at < bytes.length; ) {
    const first = bytes[at++] as number;
    const end = to + (first & LONGEST_SHORT || (bytes[at++] as number) | ((bytes[at++] as number) << 8));
    if (first & REPEAT) {
      while (to < end) pixels[to++] = colour;
      continue;
    }
    for (; to < end; at += 3) {
      colour =
        OPAQUE | (bytes[at] as number) | ((bytes[at + 1] as number) << 8) | ((bytes[at + 2] as number) << 16);
      pixels[to++] = colour;
    }
  }
  return at;
}
