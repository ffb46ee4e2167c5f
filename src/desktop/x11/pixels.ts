import { RdpError } from "../../protocol/errors.ts";
import type { Patch, PixelSource, PixelWatcher } from "../desktop.ts";
import { area, type Box, contains, intersection, type Size, sameSize, union, wholeOf } from "../geometry.ts";
import type { XConnection } from "./connection.ts";
import { Shadow } from "./shadow.ts";
import { EVENT_MASK, type Extensions } from "./wire.ts";

/** The server reports only what adds to the damage it has already reported, so an unread screen goes quiet. */
const DELTA_RECTANGLES = 1;
/** Damage up to this many pixels is fetched as it is. For more, it pays to ask first what really changed. */
const SMALL_DAMAGE = 200_000;
const BYTES_A_PIXEL = 4;
const MAX_DAMAGE_BOXES = 64;
const MAX_PIXELS = 8192 * 8192;

/** Follows the screen through DAMAGE events. */
export class X11Pixels implements PixelSource {
  readonly #x: XConnection;
  readonly #damage: Extensions["damage"];
  readonly #damageId: number;
  readonly #shadow: Shadow;
  readonly #zerosPerRoundTrip: number;
  #watcher: PixelWatcher | undefined;
  #dirty: Box[];
  /** Each round that awaits its first reply collects the damage that it hears of meanwhile. */
  readonly #listening = new Set<Box[]>();
  #rounds: Promise<unknown> = Promise.resolve();

  static async start(x: XConnection, zerosPerRoundTrip: number): Promise<X11Pixels> {
    x.send("ChangeWindowAttributes", x.root, { eventMask: EVENT_MASK.structureNotify });
    let size: Size = { width: x.screen.pixel_width, height: x.screen.pixel_height };
    const stop = x.on("ConfigureNotify", ({ width, height }) => (size = { width, height }));
    const damage = await x.extension("damage").finally(stop);
    if (area(size) > MAX_PIXELS) throw tooLarge(size);
    return new X11Pixels(x, damage, size, zerosPerRoundTrip);
  }

  private constructor(x: XConnection, damage: Extensions["damage"], size: Size, zerosPerRoundTrip: number) {
    this.#x = x;
    this.#zerosPerRoundTrip = zerosPerRoundTrip;
    this.#damage = damage;
    this.#damageId = x.newId();
    this.#shadow = new Shadow(x, size);
    this.#dirty = [wholeOf(size)];
    damage.Create(this.#damageId, x.root, DELTA_RECTANGLES);
    x.on("DamageNotify", ({ area: { x, y, w, h } }) => this.#damaged({ x, y, width: w, height: h }));
    x.on("ConfigureNotify", ({ width, height }) => this.#resized({ width, height }));
  }

  watch(watcher: PixelWatcher): void {
    this.#watcher = watcher;
    watcher.resized(this.#shadow.size);
  }

  async sync(): Promise<void> {
    let size: Size;
    do {
      size = this.#shadow.size;
      // What the second round misses was drawn after the call.
      if (await this.#round()) await this.#round();
    } while (size !== this.#shadow.size);
  }

  /**
   * Rounds overlap, so that a screenshot need not wait for a fetch to end before it starts its own. But
   * each counts as done only with those before it, which may have taken damage that it needs.
   */
  async #round(): Promise<boolean> {
    const own = this.#fetchDamage(this.#rounds);
    this.#rounds = Promise.allSettled([this.#rounds, own]).then(() => {});
    await this.#rounds;
    return own;
  }

  /** Resolves to whether it missed damage that was still on its way to us. */
  async #fetchDamage(earlier: Promise<unknown>): Promise<boolean> {
    this.#x.closed.throwIfAborted();
    const size = this.#shadow.size;
    const dirty = this.#dirty;
    this.#dirty = [];
    this.#damage.Subtract(this.#damageId, 0, 0);

    const heard: Box[] = [];
    let patches: Patch[];
    let asOf: number;
    if (dirty.reduce((sum, box) => sum + area(box), 0) <= SMALL_DAMAGE) {
      this.#listening.add(heard);
      this.#shadow.capture(dirty);
      const reading = dirty.length > 0 ? this.#shadow.read(dirty) : this.#x.sync().then(() => []);
      patches = await reading.finally(() => this.#listening.delete(heard));
      asOf = performance.now();
    } else {
      const isMasked = area(wholeOf(size)) * BYTES_A_PIXEL < this.#zerosPerRoundTrip;
      const { boxes, strips } = await this.#shadow.captureChanges(isMasked);
      asOf = performance.now();
      if (size === this.#shadow.size) this.#watcher?.changing(boxes);
      const arrivals = strips.map(async (strip) => {
        const arrived = await strip;
        if (size === this.#shadow.size && arrived.length > 0) this.#watcher?.arriving(arrived);
        return arrived;
      });
      patches = (await Promise.all(arrivals)).flat();
    }
    // An earlier round's pixels must not land on top of these.
    await earlier;
    if (size !== this.#shadow.size) return true;
    if (patches.length > 0) this.#watcher?.painted(patches, asOf);
    return heard.some((late) => !dirty.some((box) => contains(box, late)));
  }

  #damaged(reported: Box): void {
    const box = intersection(reported, wholeOf(this.#shadow.size));
    if (!box) return;
    for (const heard of this.#listening) heard.push(box);
    this.#dirty.push(box);
    if (this.#dirty.length > MAX_DAMAGE_BOXES) this.#dirty = [this.#dirty.reduce(union)];
    this.#watcher?.damaged(box);
  }

  #resized(size: Size): void {
    if (sameSize(size, this.#shadow.size)) return;
    if (area(size) > MAX_PIXELS) {
      this.#x.close(tooLarge(size));
      return;
    }
    this.#shadow.resize(size);
    this.#dirty = [];
    this.#watcher?.resized(size);
    this.#damaged(wholeOf(size));
  }
}

function tooLarge({ width, height }: Size): RdpError {
  return new RdpError(
    "limit_exceeded",
    `The screen of ${width}x${height} has over ${MAX_PIXELS} pixels.`,
    "Make it smaller, or use --mode application.",
  );
}
