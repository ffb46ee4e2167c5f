import { abortable } from "../../async/abort.ts";
import type { AppWindow, Layout } from "../../desktop/desktop.ts";
import { covers, type Point, wholeOf } from "../../desktop/geometry.ts";
import { surfaceAt } from "../../desktop/layout.ts";
import type { Frame } from "../../screen/frame.ts";
import type { Scene } from "../../screen/scene.ts";
import type { Approach } from "../../session/admission.ts";
import { checkFocus, stale } from "../../session/staleness.ts";
import type { Sight } from "../sight.ts";
import { type Dialog, describeWindow, drawnDialogs, paintedDialog } from "./dialogs.ts";

/** What the last input can have done. Plain text opens nothing, and leaves the focus in its window. */
export type Deed = { kind: "none" | "text" } | { kind: "other"; points: Point[] };

const FRAMES_KEPT = 8;
/** The echo of text may come so many inputs late. */
const ECHO_LAG = 3;

/** What a run has seen and expects, by which it tells a screen of its own making from a surprise. */
export class Course {
  last: Deed = { kind: "none" };
  /** The `window` and `within` of the step that is about to go. */
  named: string[] = [];
  /** Whether that step finds its target by reading the screen. */
  looks = false;
  #earlier: Frame[] = [];
  #entered: string[] = [];
  #layout: Layout;
  #frame: Frame;
  /** The mirror's count when its pixels were last waited for. */
  #repaints: number | undefined;
  #windows: AppWindow[];
  /** The last focus that was the run's own doing, and its window. */
  #trusted: { layout: Layout; window: AppWindow | undefined };
  readonly #known: Set<Dialog["id"]>;
  /** Since the last input: windows that were asked for, and text that was waited for. */
  #welcome = new Set<Dialog["id"]>();
  #awaited: string[] = [];

  constructor({ layout, frame, windows }: Scene) {
    this.#layout = layout;
    this.#frame = frame;
    this.#windows = windows;
    this.#trusted = { layout, window: focusedIn(windows, layout) };
    this.#known = new Set(windows.map(({ id }) => id));
  }

  get layout(): Layout {
    return this.#layout;
  }

  accept(id: Dialog["id"]): void {
    this.#known.add(id);
    this.#welcome.add(id);
  }

  doubt(id: Dialog["id"]): void {
    this.#known.delete(id);
  }

  /** A dialog that has this text in it was what the run waited for. */
  awaited(text: string): void {
    this.#awaited = [...this.#awaited.slice(-100), text];
  }

  /** Input has gone, to the screen of the last check. */
  sent(deed: Deed, text: string): void {
    this.last = deed;
    this.#entered = [...this.#entered, text].slice(-ECHO_LAG);
    this.#welcome = new Set();
    this.#awaited = [];
  }

  /** Gives a dialog that nothing expects, and throws if input would go astray in some other way. */
  async check(sight: Sight, { kind, points, ...now }: Approach): Promise<Dialog | undefined> {
    const layout = await now.layout;
    const windows = await this.#windowsIn(sight, layout);
    const surprise = await this.#newWindow(sight, windows, layout, points);
    if (surprise) return surprise;

    // Pixels take up to two more round trips, and neither plain text nor a repainted control is a dialog.
    const { mirror } = sight.link;
    const { repaints } = mirror;
    const mayHaveDialog =
      !sight.link.desktop.windows || (this.last.kind !== "text" && repaints !== this.#repaints);
    const after = mayHaveDialog ? (await now.scene).frame : mirror.latest;
    const [before, isSameWindow] = [this.#frame, layout.focus?.window === this.#layout.focus?.window];
    if (!sight.link.desktop.windows) {
      const painted =
        !this.#vouchesFor(kind) &&
        (await paintedDialog(sight, [...this.#earlier, before], after, this.#entered));
      if (painted && !this.#welcome.has(painted.id)) return painted;
      this.#earlier = [...this.#earlier, before].slice(-FRAMES_KEPT);
    } else if (isSameWindow) {
      const window = layout.surfaces.find(({ id }) => id === layout.focus?.surface)?.box ?? wholeOf(after);
      const drawn = await drawnDialogs(sight, window, {
        before,
        after,
        afterTyping: this.last.kind === "text",
      });
      const unexpected = drawn.find((dialog) => !this.#welcome.has(dialog.id) && !this.#expects(dialog));
      if (unexpected) return unexpected;
    }

    if (this.#mayHaveFocus(windows, layout)) this.#trusted = { layout, window: focusedIn(windows, layout) };
    if (kind === "keys" || kind === "text") checkFocus(this.#trusted.layout, layout);
    const covered = points.find((point) => surfaceAt(layout, point)?.isNotification);
    if (covered && !surfaceAt(this.#layout, covered)?.isNotification)
      throw stale("screen_changed", `A notification is now at (${covered.x}, ${covered.y}) on the screen.`);

    if (mayHaveDialog) this.#repaints = repaints;
    [this.#layout, this.#frame, this.#windows] = [layout, after, windows];
    // A window that closes and opens again keeps its id, and must be expected again.
    for (const id of this.#known) if (!windows.some((window) => window.id === id)) this.#known.delete(id);
    return undefined;
  }

  /** Listing them takes a round trip, which is spent only if the layout says that they may have changed. */
  #windowsIn({ link: { desktop }, signal }: Sight, layout: Layout): Promise<AppWindow[]> | AppWindow[] {
    const outline = ({ surfaces, focus }: Layout): string =>
      [focus?.window, ...surfaces.flatMap(({ id, isPopup }) => (isPopup ? [] : id))].join();
    if (!desktop.windows || outline(layout) === outline(this.#layout)) return this.#windows;
    return abortable(desktop.windows.list(), signal);
  }

  /** On someone's desktop, a window that neither has the focus nor is in the way is none of the run's business. */
  async #newWindow(
    sight: Sight,
    windows: AppWindow[],
    layout: Layout,
    points: Point[],
  ): Promise<Dialog | undefined> {
    const isInTheWay = ({ id, parent, box, isVisible }: AppWindow): boolean =>
      isVisible &&
      (id === layout.focus?.window ||
        (parent !== undefined && this.#known.has(parent)) ||
        points.some((point) => covers(box, point)));
    for (const window of windows.toReversed()) {
      if (this.#known.has(window.id) || !isInTheWay(window)) continue;
      const isNamed = this.#expects({ title: window.title, text: "" });
      const dialog = isNamed ? undefined : await describeWindow(sight, window);
      if (dialog && !this.#expects(dialog)) return dialog;
      this.accept(window.id);
    }
    return undefined;
  }

  /** Pixels do not tell a dialog from a menu or a new page, so only input that goes blind is held up by one. */
  #vouchesFor(kind: Approach["kind"]): boolean {
    const isBlind = kind !== "window" && !this.looks;
    return this.#awaited.length > 0 || (this.last.kind === "other" && !isBlind);
  }

  #expects({ title, text }: Omit<Dialog, "id">): boolean {
    const has = (whole: string) => (part: string) => whole.toLowerCase().includes(part.toLowerCase());
    return this.named.some(has(title)) || this.#awaited.some(has(`${title}\n${text}`));
  }

  /** Whether the run itself can have put the focus where it is. */
  #mayHaveFocus(windows: AppWindow[], layout: Layout): boolean {
    const [now, before] = [focusedIn(windows, layout), this.#trusted.window];
    if (!now) return false;
    if (this.#welcome.has(now.id)) return true;
    const { last } = this;
    const points = last.kind === "other" ? last.points : [];
    if (points.some((point) => surfaceAt(this.#layout, point)?.id === layout.focus?.surface)) return true;
    const isSameApp = now.id === before?.parent || (now.pid !== undefined && now.pid === before?.pid);
    return isSameApp && (last.kind === "other" || !windows.some(({ id }) => id === before?.id));
  }
}

function focusedIn(windows: AppWindow[], { focus }: Layout): AppWindow | undefined {
  return windows.find(({ id }) => id === focus?.window);
}
