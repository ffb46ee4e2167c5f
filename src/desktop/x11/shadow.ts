import type { Patch } from "../desktop.ts";
import { type Box, intersection, type Size, wholeOf } from "../geometry.ts";
import { changedBoxes, columnsOf, inStrips } from "./change-map.ts";
import type { XConnection } from "./connection.ts";
import { rgbConverter, type ToRgb } from "./pixel-format.ts";

const GC_FUNCTIONS = { clear: 0, and: 1, copy: 3, xor: 6, or: 7 };
const INCLUDE_INFERIORS = 1;
const Z_PIXMAP = 2;
const ALL_PLANES = 0xffff_ffff;
/** Unchanged rows between two changed ones that cost less to fetch than a request of their own. */
const BRIDGED_ROWS = 4;

/** Where the screen has changed, and its new pixels, strip after strip. */
export interface Changes {
  boxes: Box[];
  strips: Promise<Patch[]>[];
}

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
        foreground: ALL_PLANES,
        background: 0,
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

  /**
   * Brings all of it up to date with the screen, and finds out where that made a difference.
   * `isMasked` saves a round trip: the whole screen is sent at once, but black wherever it has not changed.
   */
  async captureChanges(isMasked: boolean): Promise<Changes> {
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
    const mapBox = { x: 0, y: 0, width: columns.length, height };
    const map = this.#read(difference, mapBox);
    if (!isMasked) {
      const boxes = changedBoxes((await map).rgb, size, BRIDGED_ROWS);
      return {
        boxes,
        strips: size === this.#size ? inStrips(boxes, size).map((strip) => this.read(strip)) : [],
      };
    }

    this.#mask(difference, mapBox);
    const tiles = columns.map((column) => ({ ...column, y: 0, height }));
    const images = inStrips(tiles, size).map((strip) =>
      Promise.all(strip.map(async (tile) => ({ tile, data: await this.#image(difference, tile) }))),
    );
    for (const strip of images) strip.catch(() => {});
    const boxes = changedBoxes((await map).rgb, size, 0);
    const cut = ({ tile, data }: { tile: Box; data: Buffer }, box: Box): Patch[] => {
      const part = intersection(box, tile);
      if (!part) return [];
      const rows = data.subarray((data.length / tile.height) * (part.y - tile.y));
      return [{ box: part, rgb: this.#toRgb(rows, part) }];
    };
    const strips = inStrips(boxes, size).map(async (strip, index) =>
      strip.length === 0
        ? []
        : ((await images[index]) ?? []).flatMap((image) => strip.flatMap((box) => cut(image, box))),
    );
    return { boxes, strips };
  }

  read(boxes: Box[]): Promise<Patch[]> {
    return Promise.all(boxes.map((box) => this.#read(this.#current, box)));
  }

  /** Turns a pixmap with a change map on its left into the screen's changed stretches, on black. */
  #mask(pixmap: number, map: Box): void {
    const { width, height } = map;
    for (let plane = 0; plane < this.#x.screen.root_depth; plane++)
      this.#x.send("CopyPlane", pixmap, pixmap, this.#gcs.or, 0, 0, 0, 0, width, height, 2 ** plane);
    // From the right, since the first column covers the map.
    for (const [index, { x, width }] of [...columnsOf(this.#size).entries()].reverse()) {
      this.#draw("copy", pixmap, { x: index, y: 0, width: 1, height }, pixmap, x);
      for (let done = 1; done < width; done *= 2)
        this.#draw(
          "copy",
          pixmap,
          { x, y: 0, width: Math.min(done, width - done), height },
          pixmap,
          x + done,
        );
    }
    this.#draw("and", this.#current, wholeOf(this.#size), pixmap, 0);
  }

  async #read(pixmap: number, box: Box): Promise<Patch> {
    return { box, rgb: this.#toRgb(await this.#image(pixmap, box), box) };
  }

  async #image(pixmap: number, { x, y, width, height }: Box): Promise<Buffer> {
    return (await this.#x.query("GetImage", Z_PIXMAP, pixmap, x, y, width, height, ALL_PLANES)).data;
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
