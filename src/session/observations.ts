import { RdpError } from "../protocol/errors.ts";
import type { View } from "../screen/view.ts";
import { newId } from "./ids.ts";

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

export interface Observation {
  token: string;
  view: View;
  moment: Moment;
}

export const REMEMBERED = 1000;

/** The tokens that one session has issued. */
export class Observations {
  readonly #issued = new Map<string, Observation>();

  issue(view: View, moment: Moment): Observation {
    const observation = { token: newId("o", 8), view, moment };
    this.#issued.set(observation.token, observation);
    const [oldest = ""] = this.#issued.keys();
    if (this.#issued.size > REMEMBERED) this.#issued.delete(oldest);
    return observation;
  }

  /** The observation, if nothing has spoilt it. */
  fresh(token: string, now: Moment): Observation {
    const observation = this.#issued.get(token);
    if (!observation)
      throw stale("unknown", "This session did not issue that observation, or has forgotten it.");
    for (const reason of Object.keys(SPOILERS) as Spoiler[]) {
      if (observation.moment[reason] !== now[reason]) throw stale(reason, SPOILERS[reason]);
    }
    return observation;
  }

  /** The view of an observation whose coordinates still mean the same, used or not. */
  stillFitting(token: string, now: Moment): View | undefined {
    const observation = this.#issued.get(token);
    const { connection, geometry } = observation?.moment ?? {};
    return connection === now.connection && geometry === now.geometry ? observation?.view : undefined;
  }
}

function stale(reason: string, message: string): RdpError {
  return new RdpError("observation_stale", message, "Take a new screenshot, and cite its observation.", {
    reason,
  });
}
