import { Changes } from "../../async/changes.ts";
import type { AppWindow, Windows } from "../desktop.ts";
import type { Box } from "../geometry.ts";
import { ifGone, type XConnection } from "./connection.ts";
import { readClassName } from "./focus.ts";
import { readHint, readWords, sendMessage, textOf, wordsOf } from "./properties.ts";
import type { Surfaces } from "./surfaces.ts";
import { readWindowHints, sendProtocol } from "./window-hints.ts";
import { ABOVE, type AtomName, CURRENT_TIME, EVENT_MASK, NONE, POINTER_ROOT, VIEWABLE } from "./wire.ts";

const WATCHED: AtomName[] = ["_NET_CLIENT_LIST_STACKING", "_NET_WM_NAME", "WM_NAME"];
const MAX_REFRESHES = 3;
const MAX_WINDOWS = 16_384;
/** In a request to the window manager: it comes from a user's tool, so it is not to be second-guessed. */
const FROM_PAGER = 2;
/** Static gravity, so that the place is that of the window and not of its frame; then x, y, width and height. */
const WHOLE_BOX = 10 | (0b1111 << 8) | (FROM_PAGER << 12);
const REMOVE_STATE = 0;

/** The apps' windows, by the EWMH conventions that our window manager shares with others, or without any. */
export class X11Windows implements Windows {
  readonly changes = new Changes();
  turnover = 0;
  readonly #x: XConnection;
  readonly #surfaces: Surfaces;
  /** Windows that are, or may be about to be, on the list. Asking about them along with it saves a round trip. */
  #candidates = new Set<number>();
  #latest: AppWindow[] = [];
  #hasManager = false;
  #reads = { started: 0, shown: 0 };
  #refreshes = 0;
  #outdated = false;

  constructor(x: XConnection, surfaces: Surfaces) {
    this.#x = x;
    this.#surfaces = surfaces;
    for (const event of ["MapRequest", "ReparentNotify", "MapNotify"] as const) {
      x.on(event, ({ wid, overrideRedirect }) => {
        if (overrideRedirect) return;
        this.#candidates.add(wid);
        this.turnover++;
        this.#refresh();
      });
    }
    x.on("UnmapNotify", ({ wid }) => {
      if (!this.#candidates.has(wid)) return;
      this.turnover++;
      this.#refresh();
    });
    x.on("PropertyNotify", ({ atom }) => WATCHED.some((name) => x.atoms[name] === atom) && this.#refresh());
  }

  get latest(): AppWindow[] {
    return this.#latest;
  }

  async list(): Promise<AppWindow[]> {
    const x = this.#x;
    const serial = ++this.#reads.started;
    const read = new Map([...this.#candidates].map((id) => [id, this.#read(id)]));
    const [listed, isManaged] = await Promise.all([
      readHint(x, x.root, "_NET_CLIENT_LIST_STACKING", MAX_WINDOWS),
      this.#isManaged(),
      ...read.values(),
    ]);
    this.#hasManager = isManaged && listed.type !== NONE;
    const ids = this.#hasManager
      ? wordsOf(listed)
      : (await this.#surfaces.list()).filter(({ isPopup }) => !isPopup).map(({ id }) => id);
    const found = await Promise.all(ids.map((id) => read.get(id) ?? this.#read(id)));
    const windows = found
      .filter((window) => window !== undefined)
      .map((window) => ({
        ...window,
        parent: window.parent && ids.includes(window.parent) ? window.parent : undefined,
      }));

    for (const id of ids) this.#candidates.add(id);
    if (serial > this.#reads.shown) {
      this.#reads.shown = serial;
      this.#latest = windows;
      this.changes.notify();
    }
    return windows;
  }

  askToFocus(id: number): void {
    if (this.#hasManager) {
      this.#ask(id, "_NET_ACTIVE_WINDOW", [FROM_PAGER, CURRENT_TIME]);
      return;
    }
    this.#x.send("ConfigureWindow", id, { stackMode: ABOVE });
    this.#x.send("SetInputFocus", id, POINTER_ROOT);
  }

  askToPlace(id: number, box: Box): void {
    if (!this.#hasManager) {
      this.#x.send("ConfigureWindow", id, box);
      return;
    }
    const { _NET_WM_STATE_MAXIMIZED_HORZ: wide, _NET_WM_STATE_MAXIMIZED_VERT: tall } = this.#x.atoms;
    this.#ask(id, "_NET_WM_STATE", [REMOVE_STATE, wide, tall, FROM_PAGER]);
    this.#ask(id, "_NET_MOVERESIZE_WINDOW", [WHOLE_BOX, box.x >>> 0, box.y >>> 0, box.width, box.height]);
  }

  /** Straight to the app: asked to close a window that takes no such request, a window manager kills it. */
  askToClose(id: number): Promise<boolean> {
    return sendProtocol(this.#x, id, "WM_DELETE_WINDOW");
  }

  /** A window manager that has died leaves its lists on the root window, but not its claim on it. */
  async #isManaged(): Promise<boolean> {
    const { allEventMasks } = await this.#x.query("GetWindowAttributes", this.#x.root);
    return (allEventMasks & EVENT_MASK.substructureRedirect) !== 0;
  }

  #ask(id: number, request: AtomName, data: number[]): void {
    sendMessage(this.#x, id, request, data, {
      to: this.#x.root,
      mask: EVENT_MASK.substructureRedirect | EVENT_MASK.substructureNotify,
    });
  }

  /** Reads overlap, up to a point, so that news is never kept waiting for a read that began too early. */
  #refresh(): void {
    if (this.#outdated) return;
    this.#outdated = true;
    const start = (): void => {
      if (!this.#outdated || this.#refreshes >= MAX_REFRESHES) return;
      this.#outdated = false;
      this.#refreshes++;
      const done = (): void => {
        this.#refreshes--;
        start();
      };
      this.list().then(done, done);
    };
    queueMicrotask(start);
  }

  async #read(id: number): Promise<AppWindow | undefined> {
    const x = this.#x;
    x.send("ChangeWindowAttributes", id, { eventMask: EVENT_MASK.propertyChange });
    const replies = await Promise.all([
      readWindowHints(x, id),
      x.query("GetWindowAttributes", id),
      x.query("TranslateCoordinates", id, x.root, 0, 0),
      readHint(x, id, "_NET_WM_NAME"),
      readHint(x, id, "WM_NAME"),
      readClassName(x, id),
      readWords(x, id, "_NET_WM_PID"),
      x.processOf(id),
    ]).catch(ifGone);
    const [hints] = replies ?? [];
    if (!replies || !hints) {
      this.#candidates.delete(id);
      return undefined;
    }
    const [, { mapState }, { destX, destY }, newName, oldName, className, [statedPid], pid] = replies;
    const name = newName.type === NONE ? oldName : newName;
    return {
      id,
      title: textOf(x, name),
      className,
      kind: hints.kind,
      box: { x: destX, y: destY, ...hints.size },
      isVisible: mapState === VIEWABLE,
      parent: hints.parent,
      // An app in a container states a number that means nothing outside. But behind X11 forwarding, the
      // only process that the server sees is this one.
      pid: pid === undefined || pid === process.pid ? statedPid : pid,
    };
  }
}
