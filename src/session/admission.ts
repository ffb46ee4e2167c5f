import type { Desktop, Dispatch, Layout } from "../desktop/desktop.ts";
import type { Point } from "../desktop/geometry.ts";
import { type Scene, sceneOf } from "../screen/scene.ts";
import type { View } from "../screen/view.ts";
import type { Observation } from "./observations.ts";
import { checkFocus, checkKeyboard, checkPointer, checkReceiver } from "./staleness.ts";
import type { Link } from "./target.ts";

type Kind = "keys" | "text" | "pointer" | "window";
type Target = Point | Exclude<Kind, "keys">;

/** What the gate gives to input that it has let in. */
export interface Admission {
  link: Link;
  desktop: Desktop;
  /** The observation that the input cites. */
  token: string;
  /** The image that the input's coordinates are in. A release may have none. */
  view: View | undefined;
  /** Its signal, unlike the call's, also fires when the agent loses control. */
  dispatch: Dispatch;
  /**
   * Says, before anything is sent, where the input goes: to points of the screen, to wherever the pointer
   * is, or to a window that it names. Input that says nothing goes to the keyboard focus, and so does text.
   */
  aim(target: Target): void;
  /** For input in several steps, which looks between them: the rest goes to whatever has the focus now. */
  follow(): Promise<void>;
}

/** Compares the real screen with the one that some input cites, at the places where that input is going. */
export class Aim {
  readonly points: Point[] = [];
  /** The screen just before the input. It is asked for at once, to arrive while the input is being prepared. */
  readonly scene: Promise<Scene>;
  readonly #link: Link;
  readonly #signal: AbortSignal;
  #kind: Kind = "keys";
  #isChecked = false;
  #followed: Layout | undefined;

  constructor(link: Link, signal: AbortSignal) {
    this.#link = link;
    this.#signal = signal;
    this.scene = sceneOf(link, signal);
    this.scene.catch(() => {});
  }

  get isText(): boolean {
    return this.#kind === "text";
  }

  at(target: Target): void {
    this.#kind = typeof target === "string" ? target : "pointer";
    if (typeof target !== "string") this.points.push(target);
  }

  /** Looking takes time, so the scene that was asked for at first will not do for the check. */
  async follow(): Promise<void> {
    this.#isChecked = true;
    this.#followed = await this.#link.desktop.survey(this.#signal);
  }

  /** Once a piece of the input has been sent, the pixels change by its own doing, and only the focus counts. */
  async check(cited: Observation, allowChanged: boolean, hasSent: boolean): Promise<void> {
    if (hasSent)
      return checkFocus(this.#followed ?? cited.scene.layout, await this.#link.desktop.survey(this.#signal));
    const looking = this.#isChecked ? sceneOf(this.#link, this.#signal) : this.scene;
    this.#isChecked = true;
    const now = await looking;
    if (this.#kind === "keys" || this.#kind === "text") checkKeyboard(cited, now, allowChanged);
    if (this.#kind === "text") checkReceiver(now);
    if (this.#kind === "pointer")
      checkPointer(cited, now, this.points.length > 0 ? this.points : [now.layout.pointer], allowChanged);
  }
}
