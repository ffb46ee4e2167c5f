// A frame is one binary message: the screen's width and height, then tiles. A tile is its box, then its
// pixels as stretches that either spell out new colours or repeat the last one. Numbers are 16 bits,
// low byte first. Unlike PNG or deflate, this takes only a few milliseconds for a screen at either end.
import { type Box, contains, type Size, wholeOf } from "../../desktop/geometry.ts";

/** In the first byte of a stretch. Its other bits are the length; 0 there means that 16 bits of it follow. */
const REPEAT = 0x80;
const LONGEST_SHORT = 0x7f;
const OPAQUE = 0xff00_0000;

export interface Tile {
  box: Box;
  rgba: Uint8ClampedArray<ArrayBuffer>;
}

export function frameHeader({ width, height }: Size): Uint8Array {
  return new Uint8Array(Uint16Array.of(width, height).buffer);
}

let scratch = new DataView(new ArrayBuffer(0));

/** `rgb` starts at the box's first pixel, has three bytes a pixel, and `stride` bytes from row to row. */
export function encodeTile({ x, y, width, height }: Box, rgb: Uint8Array, stride: number): Uint8Array {
  const most = 8 + width * height * 4 + 1;
  if (scratch.byteLength < most) scratch = new DataView(new ArrayBuffer(most));
  const pixels = new DataView(rgb.buffer, rgb.byteOffset, rgb.length);
  for (const [index, number] of [x, y, width, height].entries()) scratch.setUint16(index * 2, number, true);
  let to = 8;
  for (let row = 0; row < height; row++)
    to = encodeRow(pixels, row * stride, row * stride + width * 3, scratch, to);
  return new Uint8Array(scratch.buffer, 0, to).slice();
}

/** Returns where in `out` the row ends. */
function encodeRow(pixels: DataView, start: number, limit: number, out: DataView, first: number): number {
  let to = first;
  for (let at = start; at < limit; ) {
    const head = to++;
    let count = 0;
    let colour = colourAt(pixels, at);
    let previous: number;
    do {
      // The fourth byte is written over by whatever comes next.
      out.setInt32(to, colour, true);
      to += 3;
      at += 3;
      previous = colour;
      colour = at < limit ? colourAt(pixels, at) : previous;
    } while (++count < LONGEST_SHORT && colour !== previous);
    out.setUint8(head, count);

    // Within a repeat each byte equals the third before it, which can be tested four at a time.
    let end = at;
    while (end + 4 <= limit && pixels.getInt32(end, true) === pixels.getInt32(end - 3, true)) end += 4;
    while (end < limit && pixels.getUint8(end) === pixels.getUint8(end - 3)) end++;
    const repeats = ((end - at) / 3) | 0;
    if (repeats > 0) out.setUint8(to++, REPEAT | (repeats > LONGEST_SHORT ? 0 : repeats));
    if (repeats > LONGEST_SHORT) {
      out.setUint16(to, repeats, true);
      to += 2;
    }
    at += repeats * 3;
  }
  return to;
}

function colourAt(pixels: DataView, at: number): number {
  return pixels.getUint16(at, true) | (pixels.getUint8(at + 2) << 16);
}

export function decodeFrame(bytes: Uint8Array): Size & { tiles: Tile[] } {
  let at = 0;
  const number = (): number => (bytes[at++] as number) | ((bytes[at++] as number) << 8);
  const frame = { width: number(), height: number(), tiles: [] as Tile[] };
  while (at < bytes.length) {
    const box = { x: number(), y: number(), width: number(), height: number() };
    if (!contains(wholeOf(frame), box)) throw new RangeError("A tile lies outside its screen.");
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
