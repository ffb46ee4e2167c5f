import { RdpError } from "../protocol/errors.ts";

/** The time-out of one call. */
export class Deadline {
  readonly #aborting = new AbortController();
  readonly signal = this.#aborting.signal;
  #ms: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  start(ms: number): void {
    this.stop();
    this.#ms = ms;
    this.#timer = setTimeout(() => {
      const hint = "See how far it came before you repeat it; --timeout-ms allows longer.";
      this.abort(new RdpError("timeout", `The command did not finish within ${ms} ms.`, hint));
    }, ms);
  }

  async suspend<T>(job: () => Promise<T>): Promise<T> {
    clearTimeout(this.#timer);
    try {
      return await job();
    } finally {
      if (this.#ms !== undefined) this.start(this.#ms);
    }
  }

  abort(reason: unknown): void {
    this.#aborting.abort(reason);
  }

  stop(): void {
    this.#ms = undefined;
    clearTimeout(this.#timer);
  }
}
