import type { Patch } from "../desktop.ts";
import { type Box, type Size, wholeOf } from "../geometry.ts";
import { changedBoxes, columnsOf } from "./change-map.ts";
import type { XConnection } from "./connection.ts";
import { rgbConverter, type ToRgb } from "./pixel-format.ts";

const GC_FUNCTIONS = { clear: 0, copy: 3, xor: 6, or: 7 };
const INCLUDE_INFERIORS = 1;
const Z_PIXMAP = 2;
const ALL_PLANES = 0xffff_ffff;

type Operation = keyof typeof GC_FUNCTIONS;

/**
 * A copy of the screen inside the X server, kept equal to the copy on our side. Toolkits repaint far
 * more than they change, and with this the server can work out the difference before any of it travels.
 */
export class Shadow {
  readonly #x: XConnection;
  readonly #toRgb: ToRgb;
  readonly #gcs = {} as Record<Operation, number>;
  #size: Size;
  #current: number;
  #spare: number;

  constructor(x: XConnection, size: Size) {
    this.#x = x;
    this.#toRgb = rgbConverter(x.display, x.screen);
    for (const operation of Object.keys(GC_FUNCTIONS) as Operation[]) {
      this.#gcs[operation] = x.newId();
      const values = {
        function: GC_FUNCTIONS[operation],
        subwindowMode: INCLUDE_INFERIORS,
        graphicsExposures: 0,
      } as const;
      x.send("CreateGC", this.#gcs[operation], x.root, values);
    }
    this.#size = size;
    this.#current = this.#blackPixmap();
    this.#spare = this.#blackPixmap();
  }

  /** A new object after each resize. */
  get size(): Size {
    return this.#size;
  }

  /** Starts again from black. */
  resize(size: Size): void {
    this.#x.send("FreePixmap", this.#current);
    this.#x.send("FreePixmap", this.#spare);
    this.#size = size;
    this.#current = this.#blackPixmap();
    this.#spare = this.#blackPixmap();
  }

  /** Brings these boxes up to date with the screen. */
  capture(boxes: Box[]): void {
    for (const box of boxes) this.#draw("copy", this.#x.root, box, this.#current, box.x);
  }

  /** Brings all of it up to date with the screen, and finds out where that made a difference. */
  async captureChanges(): Promise<Box[]> {
    const size = this.#size;
    const { height } = size;
    const difference = this.#current;
    this.#current = this.#spare;
    this.#spare = difference;
    this.capture([wholeOf(size)]);
    this.#draw("xor", this.#current, wholeOf(size), difference, 0);

    // Each column is folded in half onto itself until it is one pixel wide, and those line up on the left.
    const columns = columnsOf(size);
    for (const [index, { x, width }] of columns.entries()) {
      for (let left = width; left > 1; left -= left >> 1) {
        const half = left >> 1;
        this.#draw("or", difference, { x: x + left - half, y: 0, width: half, height }, difference, x);
      }
      this.#draw("copy", difference, { x, y: 0, width: 1, height }, difference, index);
    }
    const map = await this.#read(difference, { x: 0, y: 0, width: columns.length, height });
    return changedBoxes(map.rgb, size);
  }

  read(boxes: Box[]): Promise<Patch[]> {
    return Promise.all(boxes.map((box) => this.#read(this.#current, box)));
  }

  async #read(pixmap: number, box: Box): Promise<Patch> {
    const { data } = await this.#x.query(
      "GetImage",
      Z_PIXMAP,
      pixmap,
      box.x,
      box.y,
      box.width,
      box.height,
      ALL_PLANES,
    );
    return { box, rgb: this.#toRgb(data, box) };
  }

  #draw(operation: Operation, from: number, box: Box, to: number, toX: number): void {
    this.#x.send("CopyArea", from, to, this.#gcs[operation], box.x, box.y, toX, box.y, box.width, box.height);
  }

  #blackPixmap(): number {
    const id = this.#x.newId();
    this.#x.send(
      "CreatePixmap",
      id,
      this.#x.root,
      this.#x.screen.root_depth,
      this.#size.width,
      this.#size.height,
    );
    this.#draw("clear", id, wholeOf(this.#size), id, 0);
    return id;
  }
}
