// ZRLE, RFC 6143 section 7.7.6: tiles of runs or palette indices, in one zlib stream for the whole connection.
import { createInflate } from "node:zlib";
import { area, type Box } from "../geometry.ts";
import type { Framebuffer } from "./framebuffer.ts";

const TILE = 64;
const MAX_PALETTE_BYTES = 1 + 127 * 3;

export class BadZrle extends Error {}

/** No encoder needs more than this for a rectangle, compressed or not. */
export function maxZrleBytes(box: Box): number {
  return (
    1024 + 4 * area(box) + Math.ceil(box.width / TILE) * Math.ceil(box.height / TILE) * MAX_PALETTE_BYTES
  );
}

export class Zrle {
  readonly #inflater = createInflate({ chunkSize: 256 * 1024 }).on("error", () => {});

  async draw(screen: Framebuffer, box: Box, compressed: Buffer): Promise<void> {
    drawTiles(screen, box, await this.#inflate(compressed, maxZrleBytes(box)));
  }

  close(): void {
    this.#inflater.destroy();
  }

  #inflate(compressed: Buffer, limit: number): Promise<Buffer> {
    const inflater = this.#inflater.removeAllListeners("data").removeAllListeners("close");
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let length = 0;
      const fail = (): void => reject(new BadZrle());
      inflater.on("close", fail).on("data", (chunk: Buffer) => {
        length += chunk.length;
        if (length > limit) inflater.destroy();
        else chunks.push(chunk);
      });
      inflater.write(compressed, (error) => {
        while (inflater.read() !== null);
        if (error || inflater.destroyed) fail();
        else resolve(Buffer.concat(chunks));
      });
    });
  }
}

function drawTiles(screen: Framebuffer, box: Box, data: Buffer): void {
  const tile = Buffer.allocUnsafe(TILE * TILE * 3);
  let at = 0;
  for (let y = box.y; y < box.y + box.height; y += TILE) {
    const height = Math.min(TILE, box.y + box.height - y);
    for (let x = box.x; x < box.x + box.width; x += TILE) {
      const width = Math.min(TILE, box.x + box.width - x);
      at = decodeTile(data, at, tile, width, height);
      if (at > data.length) throw new BadZrle();
      for (let row = 0; row < height; row++)
        tile.copy(screen.rgb, screen.offsetOf(x, y + row), row * width * 3, (row + 1) * width * 3);
    }
  }
}

/** Gives where the next tile starts, which is past the end of `data` if that was too short. */
function decodeTile(data: Buffer, start: number, tile: Buffer, width: number, height: number): number {
  const kind = data[start];
  if (kind === undefined || (kind > 16 && kind < 128) || kind === 129) throw new BadZrle();
  const end = width * height * 3;
  const palette = start + 1;
  if (kind === 0) {
    data.copy(tile, 0, palette, palette + end);
    return palette + end;
  }
  const colours = kind & 127;
  let at = palette + colours * 3;
  let to = 0;
  const put = (colour: number, count: number): void => {
    const [red, green, blue] = [
      data[colour] as number,
      data[colour + 1] as number,
      data[colour + 2] as number,
    ];
    if (to + count * 3 > end) throw new BadZrle();
    for (let left = count; left > 0; left--) {
      tile[to++] = red;
      tile[to++] = green;
      tile[to++] = blue;
    }
  };
  const entry = (index: number): number => {
    if (index >= colours) throw new BadZrle();
    return palette + index * 3;
  };

  if (kind === 1) {
    put(palette, width * height);
  } else if (kind <= 16) {
    const bits = colours === 2 ? 1 : colours <= 4 ? 2 : 4;
    for (let row = 0; row < height; row++, at += Math.ceil((width * bits) / 8)) {
      for (let bit = 0; bit < width * bits; bit += bits)
        put(entry(((data[at + (bit >> 3)] ?? 0) >> (8 - bits - (bit & 7))) & ((1 << bits) - 1)), 1);
    }
  } else {
    while (to < end) {
      const index = colours > 0 ? (data[at++] ?? 0) : 128;
      const colour = colours > 0 ? entry(index & 127) : at;
      if (colours === 0) at += 3;
      let count = 1;
      for (let part = index & 128 ? 255 : 0; part === 255; count += part) part = data[at++] ?? 0;
      put(colour, count);
    }
  }
  return at;
}
