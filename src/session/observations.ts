import { sameSize } from "../desktop/geometry.ts";
import type { Frame } from "../screen/frame.ts";
import type { View } from "../screen/view.ts";
import { newId } from "./ids.ts";
import { type Seen, stale } from "./staleness.ts";

/** What spoils an observation, with the one to report first at the top. */
const SPOILERS = {
  control: "A person took over, or the session was paused, since that screenshot.",
  connection: "The link to the desktop was made anew since that screenshot.",
  geometry: "The screen was resized since that screenshot.",
  used: "Input was sent since that screenshot.",
} as const;

type Spoiler = keyof typeof SPOILERS;

/** How often each of those things has happened in a session so far. */
export type Moment = Record<Spoiler, number>;

export interface Observation extends Seen {
  token: string;
  view: View;
  moment: Moment;
}

export const REMEMBERED = 1000;
/** The pixels of older observations may take as much memory as this many whole screens. */
const SCREENS_KEPT = 8;

/** The tokens that one session has issued. */
export class Observations {
  /** `cost` is the share of a screen that the next observation does not have in common with this one. */
  readonly #kept = new Map<string, { observation: Observation; cost: number }>();
  /** Without their pixels, these can still be told why they are stale. */
  readonly #moments = new Map<string, Moment>();
  #newest = "";
  #cost = 0;
  /** The latest view of the whole screen. */
  wholeView: View | undefined;

  issue(seen: Seen, view: View, moment: Moment): Observation {
    const observation = { ...seen, token: newId("o", 8), view, moment };
    const previous = this.#kept.get(this.#newest);
    if (previous) {
      previous.cost = unshared(previous.observation.scene.frame, seen.scene.frame);
      this.#cost += previous.cost;
    }
    if (sameSize(view.region, seen.scene.frame)) this.wholeView = view;
    this.#newest = observation.token;
    this.#kept.set(observation.token, { observation, cost: 0 });
    this.#moments.set(observation.token, moment);

    const [oldest = ""] = this.#moments.keys();
    if (this.#moments.size > REMEMBERED) this.#moments.delete(oldest);
    for (const [token, { cost }] of this.#kept) {
      if (this.#cost <= SCREENS_KEPT && this.#moments.has(token)) break;
      this.#kept.delete(token);
      this.#cost -= cost;
    }
    return observation;
  }

  /** The observation, spoilt or not, to compare the screen with. */
  recall(token: string): Observation {
    const kept = this.#kept.get(token);
    if (kept) return kept.observation;
    throw stale("unknown", "This session did not issue that observation, or has forgotten it.");
  }

  /** The observation, if nothing has spoilt it. */
  fresh(token: string, now: Moment): Observation {
    checkSince(this.#moments.get(token) ?? now, now);
    return this.recall(token);
  }

  /** The view of an observation whose coordinates still mean the same, used or not. */
  stillFitting(token: string, now: Moment): View | undefined {
    const { moment, view } = this.#kept.get(token)?.observation ?? {};
    return moment?.connection === now.connection && moment.geometry === now.geometry ? view : undefined;
  }
}

/** Throws if anything has happened between two moments that spoils an observation. */
export function checkSince(then: Moment, now: Moment): void {
  for (const reason of Object.keys(SPOILERS) as Spoiler[]) {
    if (then[reason] !== now[reason]) throw stale(reason, SPOILERS[reason]);
  }
}

function unshared(frame: Frame, next: Frame): number {
  return frame.bands.filter((band, index) => band !== next.bands[index]).length / frame.bands.length;
}
