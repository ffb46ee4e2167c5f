import { onAbort } from "../async/abort.ts";
import { Changes } from "../async/changes.ts";
import type { RdpError } from "../protocol/errors.ts";
import { advance, type ControlEvent, type ControlState } from "./control-state.ts";

/** Who may act in a session, and who may look. */
export class Control {
  readonly changes = new Changes();
  #state: ControlState;
  #handovers = 0;

  constructor(state: ControlState = { name: "agent" }) {
    this.#state = state;
  }

  get state(): ControlState {
    return this.#state;
  }

  /** Goes up whenever the agent or a person gains or loses the right to send input. */
  get handovers(): number {
    return this.#handovers;
  }

  apply(event: ControlEvent): void {
    const before = this.#state;
    this.#state = advance(before, event);
    if (this.#state === before) return;
    // Control never passes from one person straight to another.
    if (this.#state.name !== before.name) this.#handovers++;
    this.changes.notify();
  }

  /** Runs `job` unless there is an objection, with a signal that also fires as soon as there is one. */
  async unless<T>(
    objection: (state: ControlState) => RdpError | undefined,
    signal: AbortSignal,
    job: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const allowed = new AbortController();
    const check = (): void => {
      const error = objection(this.#state);
      if (error) allowed.abort(error);
    };
    check();
    allowed.signal.throwIfAborted();
    using listening = new DisposableStack();
    listening.defer(this.changes.listen(check));
    listening.defer(onAbort(signal, () => allowed.abort(signal.reason)));
    return await job(allowed.signal);
  }
}
