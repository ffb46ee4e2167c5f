import type { Patch } from "../desktop.ts";
import { type Box, type Point, type Size, union } from "../geometry.ts";

const MAX_BOXES = 256;

/** The server's screen as its updates have drawn it, three bytes a pixel. */
export class Framebuffer implements Size {
  readonly width: number;
  readonly height: number;
  readonly rgb: Buffer;
  #drawn: Box[] = [];

  constructor({ width, height }: Size) {
    this.width = width;
    this.height = height;
    this.rgb = Buffer.alloc(width * height * 3);
  }

  offsetOf(x: number, y: number): number {
    return (y * this.width + x) * 3;
  }

  /** Takes one row of four bytes a pixel. */
  putRow(at: Point, rgbx: Buffer): void {
    const { rgb } = this;
    for (let from = 0, to = this.offsetOf(at.x, at.y); from < rgbx.length; from++) {
      rgb[to++] = rgbx[from++] as number;
      rgb[to++] = rgbx[from++] as number;
      rgb[to++] = rgbx[from++] as number;
    }
  }

  /** The two may overlap. */
  copy(from: Point, to: Box): void {
    for (let step = 0; step < to.height; step++) {
      const row = to.y > from.y ? to.height - 1 - step : step;
      const start = this.offsetOf(from.x, from.y + row);
      this.rgb.copyWithin(this.offsetOf(to.x, to.y + row), start, start + to.width * 3);
    }
  }

  note(box: Box): void {
    this.#drawn.push(box);
    if (this.#drawn.length > MAX_BOXES) this.#drawn = [this.#drawn.reduce(union)];
  }

  /** What has been noted since the last call, as views that hold until the next update. */
  takePatches(): Patch[] {
    return this.#drawn.splice(0).flatMap((box) => {
      const rows = box.width === this.width ? box.height : 1;
      return Array.from({ length: box.height / rows }, (_, row) => {
        const start = this.offsetOf(box.x, box.y + row);
        const rgb = this.rgb.subarray(start, start + rows * box.width * 3);
        return { box: { ...box, y: box.y + row, height: rows }, rgb };
      });
    });
  }
}
