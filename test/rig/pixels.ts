import { readFile } from "node:fs/promises";
import { PNG } from "pngjs";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Pixels {
  width: number;
  height: number;
  /** Three bytes a pixel, row by row. */
  rgb: Buffer;
}

function gather(width: number, height: number, colour: (x: number, y: number) => number): Pixels {
  const rgb = Buffer.alloc(width * height * 3);
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at += 3) {
      const value = colour(x, y);
      rgb[at] = value >> 16;
      rgb[at + 1] = value >> 8;
      rgb[at + 2] = value;
    }
  }
  return { width, height, rgb };
}

/** Decodes xwd's dump of a 24-bit screen. The header's fields are those of X11/XWDFile.h. */
export function decodeXwd(dump: Buffer): Pixels {
  const field = (index: number) => dump.readUInt32BE(index * 4);
  const [depth, byteOrder, pixelBytes, rowBytes] = [field(3), field(7), field(11) / 8, field(12)];
  if (depth !== 24 || byteOrder !== 0) throw new Error(`Cannot read depth ${depth}, byte order ${byteOrder}`);
  const data = dump.subarray(field(0) + field(19) * 12);
  return gather(field(4), field(5), (x, y) => data.readUIntLE(y * rowBytes + x * pixelBytes, 3));
}

export async function readPng(path: string): Promise<Pixels> {
  return decodePng(await readFile(path));
}

export function decodePng(png: Buffer): Pixels {
  const { width, height, data } = PNG.sync.read(png);
  return gather(width, height, (x, y) => data.readUIntBE((y * width + x) * 4, 3));
}

/** As 0xRRGGBB. */
export const colourAt = ({ width, rgb }: Pixels, x: number, y: number) =>
  rgb.readUIntBE((y * width + x) * 3, 3);

export const crop = (pixels: Pixels, box: Box) =>
  gather(box.width, box.height, (x, y) => colourAt(pixels, box.x + x, box.y + y));

/** The smallest box around every pixel that differs, or null when the two are identical. */
export function difference(a: Pixels, b: Pixels): Box | null {
  if (a.width !== b.width || a.height !== b.height) {
    throw new Error(`Sizes differ: ${a.width}x${a.height} and ${b.width}x${b.height}`);
  }
  if (a.rgb.equals(b.rgb)) return null;
  let [left, top, right, bottom] = [a.width, a.height, 0, 0];
  for (let y = 0; y < a.height; y++) {
    for (let x = 0; x < a.width; x++) {
      if (colourAt(a, x, y) === colourAt(b, x, y)) continue;
      left = Math.min(left, x);
      top = Math.min(top, y);
      right = Math.max(right, x);
      bottom = y;
    }
  }
  return { x: left, y: top, width: right - left + 1, height: bottom - top + 1 };
}

/** The most by which any pixel's red, green or blue differs between two pictures of one size. */
export const colourError = (a: Pixels, b: Pixels) =>
  a.rgb.reduce((most, value, at) => Math.max(most, Math.abs(value - b.rgb.readUInt8(at))), 0);

export function countColours(pixels: Pixels): number {
  const colours = new Set<number>();
  for (let at = 0; at < pixels.rgb.length; at += 3) colours.add(pixels.rgb.readUIntBE(at, 3));
  return colours.size;
}
