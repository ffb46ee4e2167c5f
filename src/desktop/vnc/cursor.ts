import { Changes } from "../../async/changes.ts";
import type { Cursor, CursorShape, CursorSource } from "../desktop.ts";
import { area, type Box, type Point } from "../geometry.ts";
import type { Connection } from "./connection.ts";

const MAX_SIDE = 512;
const INVISIBLE: CursorShape = { width: 1, height: 1, hot: { x: 0, y: 0 }, rgba: Buffer.alloc(4) };

/** The pointer's picture, if the server sends it apart from the screen, and its place. */
export class VncCursor implements CursorSource {
  readonly #changes = new Changes();
  #at: Point | undefined;
  #shape: CursorShape | undefined;

  /** Undefined until we have moved it, or the server has said. */
  get at(): Point | undefined {
    return this.#at;
  }

  moved({ x, y }: Point): void {
    this.#at = { x, y };
    this.#changes.notify();
  }

  follow(listener: (cursor: Cursor) => void): () => void {
    const tell = (): void => this.#shape && listener({ at: this.#at ?? { x: 0, y: 0 }, shape: this.#shape });
    queueMicrotask(tell);
    return this.#changes.listen(tell);
  }

  /** Pixels, then a mask of one bit each. The box's corner is the pixel that points. */
  async readShape(connection: Connection, box: Box): Promise<void> {
    const { x, y, width, height } = box;
    if (Math.max(width, height) > MAX_SIDE) throw connection.nonsense(`sent a cursor of ${width}x${height}`);
    const rgba = Buffer.from(await connection.wire.bytes(area(box) * 4));
    const stride = Math.ceil(width / 8);
    const mask = await connection.wire.bytes(stride * height);
    for (let pixel = 0; pixel < area(box); pixel++) {
      const column = pixel % width;
      const bits = mask[Math.floor(pixel / width) * stride + (column >> 3)] ?? 0;
      rgba[pixel * 4 + 3] = bits & (128 >> (column & 7)) ? 255 : 0;
    }
    this.#shape = area(box) > 0 ? { width, height, hot: { x, y }, rgba } : INVISIBLE;
    this.#changes.notify();
  }
}
