import type { Desktop, Dispatch, Layout } from "../desktop/desktop.ts";
import type { Point } from "../desktop/geometry.ts";
import { type Glance, type Scene, sceneOf, startLook } from "../screen/scene.ts";
import type { View } from "../screen/view.ts";
import type { Moment, Observation } from "./observations.ts";
import { checkFocus, checkKeyboard, checkPointer, checkReceiver, type Seen } from "./staleness.ts";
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
  follow(): Promise<Layout>;
}

/** Where some input is about to go, and the screen just then. */
export interface Approach extends Glance {
  kind: Kind;
  points: Point[];
}

/** A batch or a flow. It has the session to itself, and vouches for its steps in place of an observation. */
export interface Run {
  /** Only for a flow: the SHA-256 of each of its files, by which a policy knows it. */
  readonly flowDigests: string[] | undefined;
  /** Waits until the last step has been taken, and gives what coordinates and refs go by. */
  ready(link: Link, now: Moment, signal: AbortSignal): Promise<Pick<Observation, "token" | "view">>;
  /** Rejects unless the screen is as the steps so far have made it. It may have looked again, and gives what it saw. */
  check(link: Link, approach: Approach, signal: AbortSignal): Promise<Layout>;
  /** Called just before each write of input. */
  sending(link: Link): void;
}

/** The policy and the audit trail, as one input meets them. */
export interface Overseer {
  /** Why input that goes to these points, or else to the focus, needs a person's approval, if it does. */
  objection(link: Link, points: Point[], signal: AbortSignal): Promise<string | undefined>;
  /** Rejects unless a person approves. */
  overrule(objection: string, points: Point[], signal: AbortSignal): Promise<void>;
  /** Called just before each write. It throws unless the input is on record. */
  sending(link: Link, points: Point[]): void;
}

/** Compares the real screen with the one that some input cites, at the places where that input is going. */
export class Aim {
  readonly points: Point[] = [];
  /** The screen just before the input. It is asked for at once, to arrive while the input is being prepared. */
  readonly scene: Promise<Scene>;
  readonly #link: Link;
  readonly #signal: AbortSignal;
  readonly #first: Glance;
  #kind: Kind = "keys";
  #isChecked = false;
  /** Has the focus that the rest of the input must go to. */
  #followed: Layout | undefined;

  constructor(link: Link, signal: AbortSignal) {
    this.#link = link;
    this.#signal = signal;
    this.#first = startLook(link, signal);
    this.scene = this.#first.scene;
  }

  get isText(): boolean {
    return this.#kind === "text";
  }

  at(target: Target): void {
    this.#kind = typeof target === "string" ? target : "pointer";
    if (typeof target !== "string") this.points.push(target);
  }

  /** Looking takes time, so the scene that was asked for at first will not do for the check. */
  async follow(): Promise<Layout> {
    this.#isChecked = true;
    this.#followed = await this.#link.desktop.survey(this.#signal);
    return this.#followed;
  }

  /** Before the first piece of the input. It cites an observation, or is a step of a run, or both. */
  async check(cited: Observation | undefined, run: Run | undefined, allowChanged: boolean): Promise<void> {
    const [link, signal, kind, points] = [this.#link, this.#signal, this.#kind, this.points];
    const { layout, scene } = this.#isChecked ? startLook(link, signal) : this.#first;
    this.#isChecked = true;
    if (cited) this.#compare(cited, await scene, allowChanged);
    const checked = await (run?.check(link, { kind, points, layout, scene }, signal) ?? layout);
    if (kind === "text" && link.desktop.windows) checkReceiver(link.mirror.latest, checked);
    this.#followed ??= cited?.scene.layout ?? checked;
  }

  /** What a person approves is the action on the screen that they saw, so that must still be there afterwards. */
  async submitTo(overseer: Overseer): Promise<boolean> {
    const [link, signal] = [this.#link, this.#signal];
    const points = this.#targets(await this.#first.layout);
    const objection = await overseer.objection(link, points, signal);
    if (!objection) return false;
    const scene = await sceneOf(link, signal);
    await overseer.overrule(objection, points, signal);
    this.#compare({ scene, wake: { typed: false } }, await sceneOf(link, signal), false);
    return true;
  }

  /** Once a piece has been sent, the pixels change by its own doing, and only the focus counts. */
  async checkAgain(): Promise<void> {
    checkFocus(this.#followed ?? (await this.#first.layout), await this.#link.desktop.survey(this.#signal));
  }

  #targets({ pointer }: Layout): Point[] {
    return this.#kind !== "pointer" ? [] : this.points.length > 0 ? this.points : [pointer];
  }

  #compare(seen: Seen, now: Scene, allowChanged: boolean): void {
    if (this.#kind === "pointer") checkPointer(seen, now, this.#targets(now.layout), allowChanged);
    else if (this.#kind !== "window") checkKeyboard(seen, now, allowChanged);
  }
}
