import { Queue } from "../async/queue.ts";
import type { Desktop, Dispatch } from "../desktop/desktop.ts";
import { RdpError } from "../protocol/errors.ts";
import type { View } from "../screen/view.ts";
import { type Moment, Observations } from "./observations.ts";
import type { Link } from "./target.ts";

export interface InputRequest {
  token: string | undefined;
  signal: AbortSignal;
  /** True of input that only ends a hold, which no staleness may prevent. */
  releases?(desktop: Desktop): boolean;
}

export interface Admission {
  desktop: Desktop;
  /** The image that the input's coordinates are in. A release may have none. */
  view: View | undefined;
  dispatch: Dispatch;
}

const MAX_WAITING = 64;

/** The one way in for input: one at a time, and only against a screen that the sender has seen. */
export class InputGate {
  readonly observations = new Observations();
  readonly #queue = new Queue();
  readonly #link: (signal: AbortSignal) => Promise<Link>;
  /** Goes up at both ends of every write, so that a screenshot taken in the midst of input is spoilt too. */
  #inputs = 0;

  constructor(link: (signal: AbortSignal) => Promise<Link>) {
    this.#link = link;
  }

  moment({ serial, mirror }: Link): Moment {
    return { connection: serial, geometry: mirror.resizes, used: this.#inputs };
  }

  /** Every failure says in `details.dispatched` whether anything reached the desktop. */
  async input<T>(
    { token, signal, releases }: InputRequest,
    act: (admission: Admission) => Promise<T>,
  ): Promise<T> {
    let dispatched: boolean | "unknown" = false;
    try {
      if (token === undefined) {
        throw new RdpError(
          "observation_required",
          "Input must cite the screenshot that it is based on.",
          "Take a screenshot, and pass its observation as --observation.",
        );
      }
      return await this.inTurn(signal, async (link) => {
        const { desktop, mirror } = link;
        const now = this.moment(link);
        const isRelease = releases?.(desktop);
        const view = isRelease
          ? this.observations.stillFitting(token, now)
          : this.observations.fresh(token, now).view;
        const dispatch: Dispatch = {
          signal,
          sending: () => {
            signal.throwIfAborted();
            // Getting ready to send takes round trips, in which the screen may have been resized.
            if (!dispatched && !isRelease) this.observations.fresh(token, this.moment(link));
            dispatched ||= "unknown";
            this.#inputs++;
            mirror.attend();
          },
          arrived: () => {
            dispatched = true;
          },
        };
        try {
          return await act({ desktop, view, dispatch });
        } finally {
          if (dispatched) this.#inputs++;
        }
      });
    } catch (error) {
      throw RdpError.from(error).with({ dispatched });
    }
  }

  /** For what changes the desktop without being input, and must not land in the middle of some. */
  async inTurn<T>(signal: AbortSignal, job: (link: Link) => Promise<T>): Promise<T> {
    if (this.#queue.length >= MAX_WAITING) {
      throw new RdpError(
        "busy",
        `${MAX_WAITING} commands already wait for this session.`,
        "Wait for their replies.",
      );
    }
    return this.#queue.run(async () => job(await this.#link(signal)), signal);
  }
}
