import { type Box, intersection, wholeOf } from "../desktop/geometry.ts";
import { BAND_ROWS, type Frame } from "./frame.ts";

/** Changed pixels that lie close together: a word, a button, a dialog. */
export interface Change {
  /** The smallest box around them. */
  box: Box;
  pixels: number;
  /** The largest step in any colour channel, up to 255. */
  contrast: number;
}

/** Eight, so that a byte can say which of a cell's rows or columns have changed. */
const CELL = 8;
/** How many cells away a change still belongs to the same thing. Words lie further apart than lines. */
const REACH = { x: 2, y: 1 };

/** How far apart two pixels are, in the channel where they differ most. */
export function contrastOf(a: Buffer, atA: number, b: Buffer, atB: number): number {
  return Math.max(
    Math.abs((a[atA] as number) - (b[atB] as number)),
    Math.abs((a[atA + 1] as number) - (b[atB + 1] as number)),
    Math.abs((a[atA + 2] as number) - (b[atB + 2] as number)),
  );
}

const lowestBit = (bits: number): number => 31 - Math.clz32(bits & -bits);
const bitLength = (bits: number): number => 32 - Math.clz32(bits);
const viewOf = (band: Buffer): DataView => new DataView(band.buffer, band.byteOffset, band.length);

/** Where two frames of one size differ, on a grid. It is all in flat arrays, since it runs before every input. */
export class ChangedCells {
  /** With spare ones at the end, so that the reach of one row never wraps into the next. */
  readonly #columns: number;
  readonly #pixels: Uint8Array;
  readonly #contrast: Uint8Array;
  readonly #columnBits: Uint8Array;
  readonly #rowBits: Uint8Array;
  readonly #changed: number[] = [];

  constructor(before: Frame, after: Frame, region: Box) {
    this.#columns = Math.ceil(after.width / CELL) + REACH.x;
    const count = this.#columns * Math.ceil(after.height / CELL);
    this.#pixels = new Uint8Array(count);
    this.#contrast = new Uint8Array(count);
    this.#columnBits = new Uint8Array(count);
    this.#rowBits = new Uint8Array(count);
    const box = intersection(region, wholeOf(after));
    if (!box) return;

    for (let y = box.y; y < box.y + box.height; y++) {
      const index = Math.floor(y / BAND_ROWS);
      const [old, now] = [before.bands[index] as Buffer, after.bands[index] as Buffer];
      const start = ((y % BAND_ROWS) * after.width + box.x) * 3;
      const end = start + box.width * 3;
      if (old !== now && old.compare(now, start, end, start, end) !== 0) this.#scan(old, now, start, y, box);
    }
  }

  /** Leaves out the cells whose changes touch `box`. */
  forget(box: Box): void {
    for (const cell of this.#changed) if (intersection(box, this.#boxOf(cell))) this.#pixels[cell] = 0;
  }

  /** Joins neighbouring cells into changes, which uses them up. */
  gather(): Change[] {
    const counts = this.#pixels;
    const changes: Change[] = [];
    for (const start of this.#changed) {
      let pixels = counts[start] as number;
      if (pixels === 0) continue;
      counts[start] = 0;
      let [left, top, right, bottom, contrast] = [2 ** 20, 2 ** 20, 0, 0, 0];
      for (const reached = [start]; reached.length > 0; ) {
        const cell = reached.pop() as number;
        const { x, y, width, height } = this.#boxOf(cell);
        left = Math.min(left, x);
        top = Math.min(top, y);
        right = Math.max(right, x + width);
        bottom = Math.max(bottom, y + height);
        contrast = Math.max(contrast, this.#contrast[cell] as number);
        for (let down = -REACH.y; down <= REACH.y; down++) {
          const middle = cell + down * this.#columns;
          const last = Math.min(middle + REACH.x, counts.length - 1);
          for (let next = Math.max(0, middle - REACH.x); next <= last; next++) {
            if (counts[next] === 0) continue;
            pixels += counts[next] as number;
            counts[next] = 0;
            reached.push(next);
          }
        }
      }
      changes.push({ box: { x: left, y: top, width: right - left, height: bottom - top }, pixels, contrast });
    }
    return changes;
  }

  #scan(old: Buffer, now: Buffer, start: number, y: number, box: Box): void {
    const [oldWords, nowWords] = [viewOf(old), viewOf(now)];
    const right = box.x + box.width;
    let cell = Math.floor(y / CELL) * this.#columns + Math.floor(box.x / CELL);
    // Most of a screen is flat, so the pixel before has mostly made the same step.
    let [lastOld, lastNow, step] = [0, 0, 0];
    for (let x = box.x, at = start; x < right; cell++) {
      let [pixels, contrast, bits] = [0, 0, 0];
      for (const end = Math.min(right, x - (x % CELL) + CELL); x < end; x++, at += 3) {
        const fits = at + 4 <= old.length;
        const a = fits ? oldWords.getInt32(at) : -1;
        const b = fits ? nowWords.getInt32(at) : -2;
        if (a === b) continue;
        if (a !== lastOld || b !== lastNow || !fits) {
          step = contrastOf(old, at, now, at);
          lastOld = a;
          lastNow = b;
        }
        if (step === 0) continue;
        pixels++;
        bits |= 1 << (x % CELL);
        if (step > contrast) contrast = step;
      }
      if (pixels === 0) continue;
      if (this.#pixels[cell] === 0) this.#changed.push(cell);
      (this.#pixels[cell] as number) += pixels;
      (this.#columnBits[cell] as number) |= bits;
      (this.#rowBits[cell] as number) |= 1 << (y % CELL);
      this.#contrast[cell] = Math.max(this.#contrast[cell] as number, contrast);
    }
  }

  #boxOf(cell: number): Box {
    const columns = this.#columnBits[cell] as number;
    const rows = this.#rowBits[cell] as number;
    return {
      x: (cell % this.#columns) * CELL + lowestBit(columns),
      y: Math.floor(cell / this.#columns) * CELL + lowestBit(rows),
      width: bitLength(columns) - lowestBit(columns),
      height: bitLength(rows) - lowestBit(rows),
    };
  }
}
