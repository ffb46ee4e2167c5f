import { pause } from "../../async/abort.ts";
import { Changes } from "../../async/changes.ts";
import { contains, type Size, wholeOf } from "../geometry.ts";
import type { XConnection } from "../x11/connection.ts";
import { EVENT_MASK, type Extensions, NONE, POINTER_ROOT } from "../x11/wire.ts";

const Z_PIXMAP = 2;
const ALL_PLANES = 0xffff_ffff;
const SAMPLED_ROWS = 16;
const SAMPLE_MS = 20;
const MM_PER_PIXEL = 25.4 / 96;
const NO_ROTATION = 1;
const WHEN_NOT_EMPTY = 3;

/** Keeps the private display the very size of FreeRDP's window, so that its screen is the server's screen. */
export class Frame {
  /** How often FreeRDP has drawn. */
  drawings = 0;
  readonly changes = new Changes();
  readonly #x: XConnection;
  readonly #requestor: number;
  #window: number | undefined;
  #size: Size;
  #serial = 0;

  /** Xvfb can shrink, but cannot outgrow the size that it started with. `onOversize` hears of a larger desktop. */
  static async open(x: XConnection, onOversize: (size: Size) => void): Promise<Frame> {
    const randr = await x.extension("randr");
    const { crtcs, config_timestamp } = await x.reply<{ crtcs: number[]; config_timestamp: number }>((done) =>
      randr.GetScreenResourcesCurrent(x.root, done),
    );
    // A screen cannot be smaller than a monitor that shows it.
    for (const crtc of crtcs)
      await x.reply((done) =>
        randr.SetCrtcConfig(crtc, 0, config_timestamp, 0, 0, NONE, NO_ROTATION, [], done),
      );
    return new Frame(x, randr, onOversize);
  }

  private constructor(x: XConnection, randr: Extensions["randr"], onOversize: (size: Size) => void) {
    this.#x = x;
    this.#requestor = x.createHiddenWindow();
    this.#size = { width: x.screen.pixel_width, height: x.screen.pixel_height };
    const room = wholeOf(this.#size);
    const fit = ({ width, height }: Size): void => {
      if (!contains(room, wholeOf({ width, height }))) {
        onOversize({ width, height });
        return;
      }
      this.#size = { width, height };
      const millimetres = (pixels: number): number => Math.ceil(pixels * MM_PER_PIXEL);
      randr.SetScreenSize(x.root, width, height, millimetres(width), millimetres(height));
    };
    let mapped: number | undefined;
    // It asks each time, since FreeRDP may resize its window while that is being adopted.
    const follow = async (window: number): Promise<void> => {
      fit(await x.query("GetGeometry", window));
      x.send("ConfigureWindow", window, { x: 0, y: 0 });
    };
    const adopt = async (window: number): Promise<void> => {
      mapped = window;
      await follow(window);
      // With the focus, FreeRDP also turns the server's Caps Lock off.
      x.send("SetInputFocus", window, POINTER_ROOT);
      await x.sync();
      this.#window = window;
      this.changes.notify();
    };
    x.on("MapNotify", ({ wid }) => adopt(wid).catch(() => {}));
    x.on("ConfigureNotify", ({ wid1 }) => wid1 === mapped && follow(wid1).catch(() => {}));
    x.send("ChangeWindowAttributes", x.root, { eventMask: EVENT_MASK.substructureNotify });
  }

  /** FreeRDP opens its window once it has logged in. */
  async shown(signal: AbortSignal): Promise<void> {
    await this.changes.until(() => this.#window !== undefined, signal);
  }

  /** The window is black until the server's first picture. It resolves for no desktop that really is black. */
  async painted(signal: AbortSignal): Promise<void> {
    const x = this.#x;
    const isLit = async (_: unknown, row: number): Promise<boolean> => {
      const { width, height } = this.#size;
      const y = Math.floor(((row + 0.5) * height) / SAMPLED_ROWS);
      const image = await x
        .query("GetImage", Z_PIXMAP, x.root, 0, y, width, 1, ALL_PLANES)
        .catch(() => undefined);
      return Boolean(image?.data.some((value, at) => value && at % 4 < 3));
    };
    while (!(await Promise.all(Array.from({ length: SAMPLED_ROWS }, isLit))).includes(true))
      await pause(SAMPLE_MS, signal);
  }

  /** Not before `painted` is over: Xvfb may put news of its own cursor in the midst of an image of the screen. */
  async countDrawings(): Promise<void> {
    const x = this.#x;
    const [damage, id] = [await x.extension("damage"), x.newId()];
    damage.Create(id, x.root, WHEN_NOT_EMPTY);
    x.on("DamageNotify", () => {
      damage.Subtract(id, NONE, NONE);
      this.drawings++;
      this.changes.notify();
    });
  }

  /** Resolves when FreeRDP has passed on all earlier input. It answers no ping, but does refuse a selection. */
  async drained(signal: AbortSignal): Promise<void> {
    const x = this.#x;
    const owner = this.#window ?? NONE;
    const time = ++this.#serial;
    const atom = x.atoms._RDPCLI_BARRIER;
    const request = {
      owner,
      requestor: this.#requestor,
      selection: atom,
      target: atom,
      property: atom,
      time,
    };
    x.send("SendEvent", owner, 0, 0, { name: "SelectionRequest", ...request });
    await x.next("SelectionNotify", (event) => event.selection === atom && event.time === time, signal);
  }
}
