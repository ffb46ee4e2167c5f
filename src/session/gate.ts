import { Queue } from "../async/queue.ts";
import type { Desktop, Dispatch } from "../desktop/desktop.ts";
import type { Point } from "../desktop/geometry.ts";
import { RdpError } from "../protocol/errors.ts";
import type { View } from "../screen/view.ts";
import { Activity, type Deed } from "./activity.ts";
import type { Control } from "./control.ts";
import { agentRefusal, type ControlState, holds, notYours, type Person } from "./control-state.ts";
import { type Moment, Observations } from "./observations.ts";
import type { Link } from "./target.ts";

export interface InputRequest {
  token: string | undefined;
  signal: AbortSignal;
  /** What a person who watches is told. */
  summary: string;
  /** True of input that only ends a hold, which no staleness may prevent. */
  releases?(desktop: Desktop): boolean;
}

export interface Admission {
  desktop: Desktop;
  /** The image that the input's coordinates are in. A release may have none. */
  view: View | undefined;
  /** Its signal, unlike the call's, also fires when the agent loses control. */
  dispatch: Dispatch;
  /** Says, before anything is sent, where on the screen the input goes. Gives the point back. */
  aim(point: Point): Point;
}

export interface Links {
  /** The last link, which may be dead. */
  readonly lastLink: Link;
  link(signal: AbortSignal): Promise<Link>;
}

const MAX_WAITING = 64;

/** The one way in for input: one at a time, from whoever has control, against a screen that they have seen. */
export class InputGate {
  readonly observations = new Observations();
  readonly activity = new Activity();
  readonly #queue = new Queue();
  readonly #links: Links;
  readonly #control: Control;
  /** Goes up at both ends of every write, so that a screenshot taken in the midst of input is spoilt too. */
  #inputs = 0;
  #handedOver: Promise<unknown> = Promise.resolve();

  constructor(links: Links, control: Control) {
    this.#links = links;
    this.#control = control;
    let { handovers } = control;
    control.changes.listen(() => {
      if (handovers === control.handovers) return;
      handovers = control.handovers;
      // If the link is dead, the next one lets go of everything as it opens.
      this.#handedOver = this.#queue.run(() => links.lastLink.desktop.release()).catch(() => {});
    });
  }

  /** Resolves when all that the last holder of control sent has arrived, and nothing of theirs is held. */
  get handedOver(): Promise<unknown> {
    return this.#handedOver;
  }

  moment({ serial, mirror }: Link): Moment {
    return {
      control: this.#control.handovers,
      connection: serial,
      geometry: mirror.resizes,
      used: this.#inputs,
    };
  }

  /** The agent's input. Every failure says in `details.dispatched` whether anything reached the desktop. */
  async input<T>(request: InputRequest, act: (admission: Admission) => Promise<T>): Promise<T> {
    const { token, summary, releases } = request;
    const points: Point[] = [];
    let deed: Deed | undefined;
    let dispatched: boolean | "unknown" = false;

    const admit = async (link: Link, cited: string, signal: AbortSignal): Promise<T> => {
      const { desktop, mirror } = link;
      const now = this.moment(link);
      const isRelease = releases?.(desktop);
      const view = isRelease
        ? this.observations.stillFitting(cited, now)
        : this.observations.fresh(cited, now).view;
      const dispatch: Dispatch = {
        signal,
        sending: () => {
          signal.throwIfAborted();
          // Getting ready to send takes round trips, in which the screen may have been resized.
          if (!dispatched && !isRelease) this.observations.fresh(cited, this.moment(link));
          dispatched ||= "unknown";
          deed ??= this.activity.add(summary, points);
          this.#inputs++;
          mirror.attend();
        },
        arrived: () => {
          dispatched = true;
        },
      };
      const aim = (point: Point): Point => {
        points.push(point);
        return point;
      };
      try {
        return await act({ desktop, view, dispatch, aim });
      } finally {
        if (dispatched) this.#inputs++;
      }
    };

    try {
      return await this.asAgent(request.signal, (signal) => {
        if (token === undefined) throw uncited();
        return this.inTurn(signal, (link) => admit(link, token, signal));
      });
    } catch (cause) {
      const error = RdpError.from(cause);
      this.activity.fail(deed ?? this.activity.add(summary, points), error.code);
      throw error.with({ dispatched });
    }
  }

  /** Runs a job only while the agent has control. Its signal fires when a person takes over, or on a pause. */
  asAgent<T>(signal: AbortSignal, job: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.#control.unless(
      (state) => (state.name === "agent" ? undefined : agentRefusal(state)),
      signal,
      job,
    );
  }

  /** The input of the person who has control. It cites nothing, and no record is kept of it. */
  asPerson<T>(
    person: Person,
    given: AbortSignal,
    act: (desktop: Desktop, dispatch: Dispatch) => Promise<T>,
  ): Promise<T> {
    const objection = (state: ControlState): RdpError | undefined =>
      holds(state, person) ? undefined : notYours(state);
    return this.#control.unless(objection, given, (signal) =>
      this.inTurn(signal, ({ desktop }) =>
        act(desktop, { signal, sending: () => signal.throwIfAborted(), arrived: () => {} }),
      ),
    );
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
    return this.#queue.run(async () => {
      const link = await this.#links.link(signal);
      signal.throwIfAborted();
      return job(link);
    }, signal);
  }
}

function uncited(): RdpError {
  return new RdpError(
    "observation_required",
    "Input must cite the screenshot that it is based on.",
    "Take a screenshot, and pass its observation as --observation.",
  );
}
