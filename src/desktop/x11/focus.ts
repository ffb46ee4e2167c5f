import { ifGone, type XConnection } from "./connection.ts";
import { readHint, readWords } from "./properties.ts";
import { NONE, POINTER_ROOT } from "./wire.ts";

/** The app's window that keys go to. */
export interface FocusedWindow {
  id: number;
  /** The child of the root window that holds it: itself, or the frame that a window manager put around it. */
  surface: number;
  className: string;
  answersPing: boolean;
  isModal: boolean;
}

const REMEMBERED = 64;

export function isXterm({ className }: FocusedWindow): boolean {
  return /^(U|KOI8R)?XTerm$/.test(className);
}

/** The second half of WM_CLASS, such as `XTerm`. */
export async function readClassName(x: XConnection, id: number): Promise<string> {
  return (await readHint(x, id, "WM_CLASS")).data.toString("latin1").split("\0")[1] ?? "";
}

/** Finds the focused window, in one round trip if it has had the focus before. */
export class Focus {
  readonly #x: XConnection;
  readonly #known = new Map<number, FocusedWindow>();

  constructor(x: XConnection) {
    this.#x = x;
    const forget = ({ wid }: { wid: number }): void => {
      for (const [key, { id, surface }] of this.#known)
        if (wid === id || wid === surface) this.#known.delete(key);
    };
    for (const event of ["UnmapNotify", "DestroyNotify", "ReparentNotify"] as const) x.on(event, forget);
  }

  async find(): Promise<FocusedWindow | undefined> {
    const x = this.#x;
    const [{ focus }, { child }] = await Promise.all([
      x.query("GetInputFocus"),
      x.query("QueryPointer", x.root),
    ]);
    const start = focus === POINTER_ROOT || focus === x.root ? child : focus;
    const window = this.#known.get(start) ?? (await this.#climb(start).catch(ifGone));
    if (this.#known.size >= REMEMBERED) this.#known.clear();
    if (window) this.#known.set(start, window);
    return window;
  }

  /** Toolkits give the focus to a hidden child of their window. */
  async #climb(start: number): Promise<FocusedWindow | undefined> {
    const x = this.#x;
    let found: Omit<FocusedWindow, "surface"> | undefined;
    for (let id = start; id !== NONE; ) {
      const [className, protocols, states, { parent }] = await Promise.all([
        readClassName(x, id),
        readWords(x, id, "WM_PROTOCOLS"),
        readWords(x, id, "_NET_WM_STATE"),
        x.query("QueryTree", id),
      ]);
      const window = {
        id,
        className,
        answersPing: protocols.includes(x.atoms._NET_WM_PING),
        isModal: states.includes(x.atoms._NET_WM_STATE_MODAL),
      };
      if (className || protocols.length > 0) found ??= window;
      if (parent === x.root) return { ...(found ?? window), surface: id };
      id = parent;
    }
    return undefined;
  }
}
