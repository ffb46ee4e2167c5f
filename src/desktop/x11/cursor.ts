import type { Cursor, CursorShape, CursorSource } from "../desktop.ts";
import type { XConnection } from "./connection.ts";

const DISPLAY_CURSOR = 1;
const ALL_MASTER_DEVICES = 1;

/** The pointer's place and picture, neither of which is in the screen's pixels. */
export class X11Cursor implements CursorSource {
  readonly #x: XConnection;
  readonly #listeners = new Set<(cursor: Cursor) => void>();
  #latest: Cursor | undefined;
  #outdated: "place" | "shape" | undefined;
  #reading = false;

  constructor(x: XConnection) {
    this.#x = x;
    x.on("CursorNotify", () => this.#refresh("shape"));
    x.on("XIRawMotion", () => this.#refresh("place"));
  }

  follow(listener: (cursor: Cursor) => void): () => void {
    this.#listeners.add(listener);
    if (this.#listeners.size === 1) this.#subscribe();
    else if (this.#latest) listener(this.#latest);
    return () => {
      if (this.#listeners.delete(listener) && this.#listeners.size === 0) this.#subscribe();
    };
  }

  /** Asks for events only while someone listens. */
  async #subscribe(): Promise<void> {
    const x = this.#x;
    this.#latest = undefined;
    const [fixes, input] = await Promise.all([
      x.extension("fixes").catch(() => undefined),
      x.extension("xinput").catch(() => undefined),
    ]);
    if (x.closed.aborted) return;
    const isFollowed = this.#listeners.size > 0;
    fixes?.SelectCursorInput(x.root, isFollowed ? DISPLAY_CURSOR : 0);
    // Only raw motion reaches the root window whichever window the pointer is in.
    input?.XISelectEvents(x.root, { deviceId: ALL_MASTER_DEVICES, mask: isFollowed ? ["RawMotion"] : [] });
    if (isFollowed) this.#refresh("shape");
  }

  async #refresh(what: "place" | "shape"): Promise<void> {
    if (this.#outdated !== "shape") this.#outdated = what;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#outdated) {
      const shape = this.#outdated === "place" ? this.#latest?.shape : undefined;
      this.#outdated = undefined;
      // The server refuses the picture of a cursor whose program has gone, as `xsetroot` always has.
      const reading = shape ? this.#locate(shape) : this.#read().catch(() => this.#locate(plainArrow()));
      const cursor = await reading.catch(() => undefined);
      if (!cursor) continue;
      this.#latest = cursor;
      for (const listener of this.#listeners) listener(cursor);
    }
    this.#reading = false;
  }

  async #locate(shape: CursorShape): Promise<Cursor> {
    const { rootX, rootY } = await this.#x.query("QueryPointer", this.#x.root);
    return { at: { x: rootX, y: rootY }, shape };
  }

  async #read(): Promise<Cursor> {
    const fixes = await this.#x.extension("fixes");
    const { x, y, width, height, xhot, yhot, cursorImage } = await this.#x.reply(fixes.GetCursorImage);
    return { at: { x, y }, shape: { width, height, hot: { x: xhot, y: yhot }, rgba: toRgba(cursorImage) } };
  }
}

/** A black triangle with a white edge. */
function plainArrow(): CursorShape {
  const [width, height] = [12, 17];
  const rgba = Buffer.alloc(width * height * 4);
  for (let y = 0; y < height; y++) {
    const last = Math.min(y, Math.floor((height - 1 - y) * 2.3));
    for (let x = 0; x <= last; x++) {
      const isEdge = x === 0 || x === y || (last < y && x > last - 3);
      rgba.writeUInt32BE(isEdge ? 0xffff_ffff : 0xff, (y * width + x) * 4);
    }
  }
  return { width, height, hot: { x: 0, y: 0 }, rgba };
}

/** From blue, green, red and alpha, with the colours multiplied by alpha. */
function toRgba(bgra: Buffer): Buffer {
  const rgba = new Uint8ClampedArray(bgra.length);
  for (let at = 0; at < bgra.length; at += 4) {
    const [blue = 0, green = 0, red = 0, alpha = 0] = bgra.subarray(at, at + 4);
    if (alpha) rgba.set([(red * 255) / alpha, (green * 255) / alpha, (blue * 255) / alpha, alpha], at);
  }
  return Buffer.from(rgba.buffer);
}
