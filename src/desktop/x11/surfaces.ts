import type { Surface } from "../desktop.ts";
import { ifGone, type XConnection } from "./connection.ts";
import { readWords } from "./properties.ts";
import { VIEWABLE } from "./wire.ts";

/** The mapped children of the root window: apps' windows or their frames, menus, tooltips, notifications. */
export class Surfaces {
  readonly #x: XConnection;
  /** Those worth asking about. A desktop has hundreds of hidden ones, and a query may show that one is. */
  readonly #likely = new Set<number>();
  readonly #hidden = new Set<number>();

  constructor(x: XConnection) {
    this.#x = x;
    x.on("MapNotify", ({ wid }) => {
      this.#hidden.delete(wid);
      this.#likely.add(wid);
    });
    x.on("CreateNotify", ({ wid }) => this.#hidden.add(wid));
    x.on("DestroyNotify", ({ wid }) => {
      this.#hidden.delete(wid);
      this.#likely.delete(wid);
    });
  }

  /** Bottom first. It takes one round trip, and one more if a window has only just appeared. */
  async list(): Promise<Surface[]> {
    const read = new Map([...this.#likely].map((id) => [id, this.#read(id)]));
    const [{ children }] = await Promise.all([this.#x.query("QueryTree", this.#x.root), ...read.values()]);
    const present = new Set(children);
    for (const known of [this.#likely, this.#hidden])
      for (const id of known) if (!present.has(id)) known.delete(id);
    const surfaces = await Promise.all(
      children.map((id) => (this.#hidden.has(id) ? undefined : (read.get(id) ?? this.#read(id)))),
    );
    return surfaces.filter((surface) => surface !== undefined);
  }

  async #read(id: number): Promise<Surface | undefined> {
    const x = this.#x;
    let wasMapped = false;
    const stop = x.on("MapNotify", ({ wid }) => (wasMapped ||= wid === id));
    const replies = await Promise.all([
      x.query("GetWindowAttributes", id),
      x.query("GetGeometry", id),
      readWords(x, id, "_NET_WM_WINDOW_TYPE"),
    ])
      .catch(ifGone)
      .finally(stop);
    if (replies?.[0].mapState !== VIEWABLE) {
      if (!wasMapped) {
        this.#likely.delete(id);
        this.#hidden.add(id);
      }
      return undefined;
    }
    this.#likely.add(id);
    const [{ overrideRedirect }, { xPos, yPos, width, height, borderWidth }, types] = replies;
    return {
      id,
      box: { x: xPos, y: yPos, width: width + 2 * borderWidth, height: height + 2 * borderWidth },
      isTooltip:
        types.includes(x.atoms._NET_WM_WINDOW_TYPE_TOOLTIP) ||
        types.includes(x.atoms._NET_WM_WINDOW_TYPE_DND),
      isNotification: types.includes(x.atoms._NET_WM_WINDOW_TYPE_NOTIFICATION),
      isPopup: overrideRedirect !== 0,
    };
  }
}
