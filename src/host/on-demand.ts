import { Queue } from "../async/queue.ts";
import { sessionDisconnected } from "../protocol/errors.ts";

/** A session's connection that is made on first use, and again after a loss. */
export class OnDemand<T extends { readonly closed: AbortSignal; close(): void }> {
  readonly #connect: (signal: AbortSignal) => Promise<T>;
  readonly #connecting = new Queue();
  #last: T | undefined;
  #isClosed = false;

  constructor(connect: (signal: AbortSignal) => Promise<T>) {
    this.#connect = connect;
  }

  /** It may be dead. */
  get last(): T | undefined {
    return this.#last;
  }

  get(signal: AbortSignal): Promise<T> {
    return this.#connecting.run(async () => {
      if (!this.#isClosed && (!this.#last || this.#last.closed.aborted))
        this.#last = await this.#connect(signal);
      if (this.#last && !this.#isClosed) return this.#last;
      this.close();
      throw sessionDisconnected();
    }, signal);
  }

  close(): void {
    this.#isClosed = true;
    this.#last?.close();
  }
}
