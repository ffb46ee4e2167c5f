import { bounded, pause, scoped } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import { DEFAULT_TIMEOUT_MS } from "../../protocol/messages.ts";
import type { Session } from "../../session/session.ts";
import type { Call } from "../call.ts";
import { Runner } from "../steps/runner.ts";

const AGAIN_MS = 50;

const isTakeover = ({ code }: RdpError): boolean => ["human_control", "paused", "private"].includes(code);

/** A run's hold on its session, which it lets go of while a person has control and takes again afterwards. */
export class Hold {
  readonly #call: Call;
  readonly #session: Session;
  readonly #flowDigests: string[];
  readonly #onSuspended: (isSuspended: boolean) => void;
  #held: { runner: Runner; handovers: number; end(): void } | undefined;
  #over: Promise<void> | undefined;
  /** The dialogs that were open when the last step began. */
  #known: number[] = [];

  constructor(call: Call, session: Session, flowDigests: string[], onSuspended: (is: boolean) => void) {
    this.#call = call;
    this.#session = session;
    this.#flowDigests = flowDigests;
    this.#onSuspended = onSuspended;
  }

  /** The ids of the dialogs that are open. */
  get dialogs(): number[] {
    const windows = this.#session.lastLink?.desktop.windows?.latest ?? [];
    return windows.filter(({ parent }) => windows.some(({ id }) => id === parent)).map(({ id }) => id);
  }

  /** Fails if someone else has the session. Any dialog but the `known` ones has come unexpected. */
  take(known: number[]): Promise<Runner> {
    const { handovers } = this.#session.control;
    this.#known = known;
    const taken = Promise.withResolvers<Runner>();
    const stay = (runner: Runner): Promise<void> => {
      const { promise: ended, resolve: end } = Promise.withResolvers<void>();
      for (const id of this.dialogs) if (!known.includes(id)) runner.doubt(id);
      this.#held = { runner, handovers, end };
      taken.resolve(runner);
      return ended;
    };
    const basis = { flowDigests: this.#flowDigests };
    this.#over = Runner.during(this.#call, this.#session, basis, stay).catch(taken.reject);
    return taken.promise;
  }

  /** Waits for as long as a person takes. */
  async runner(): Promise<Runner> {
    const { control, closing } = this.#session;
    if (this.#held?.handovers === control.handovers) {
      this.#known = this.dialogs;
      return this.#held.runner;
    }
    await this.release();
    for (;;) {
      if (control.state.name !== "agent") {
        this.#onSuspended(true);
        await scoped([this.#call.signal, closing], (signal) =>
          control.changes.until(() => control.state.name === "agent", signal),
        );
        this.#onSuspended(false);
      }
      try {
        return await this.take(this.#known);
      } catch (cause) {
        const error = RdpError.from(cause);
        if (error.code !== "busy" && !isTakeover(error)) throw error;
        await pause(AGAIN_MS, this.#call.signal);
      }
    }
  }

  /** Whether an error is one that a run sits out: a takeover, or a lost link that comes back in time. */
  async outlasts(error: RdpError): Promise<boolean> {
    const { code, details } = error;
    const session = this.#session;
    const isOutdated =
      code === "observation_stale" && ["control", "connection", "geometry"].includes(String(details.reason));
    const wasTakenOver =
      isTakeover(error) || (code === "timeout" && this.#held?.handovers !== session.control.handovers);
    if (code === "disconnected") {
      await bounded(DEFAULT_TIMEOUT_MS, this.#call.signal, (signal) =>
        session.changes.until(() => session.state.name !== "reconnecting", signal),
      );
      if (session.state.name !== "connected") return false;
    } else if (!isOutdated && !wasTakenOver) return false;
    await this.release();
    return true;
  }

  async release(): Promise<void> {
    this.#held?.end();
    this.#held = undefined;
    await this.#over;
  }
}
