import { abortable } from "./abort.ts";

/** Runs jobs one at a time, in the order given. */
export class Queue {
  #tail: Promise<unknown> = Promise.resolve();
  #length = 0;

  /** Jobs waiting or running. */
  get length(): number {
    return this.#length;
  }

  /** A job whose signal fires while it waits never starts. One that has started is waited for. */
  run<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const earlier = this.#tail;
    this.#length++;
    const result = (signal ? abortable(earlier, signal) : earlier).then(job).finally(() => this.#length--);
    this.#tail = Promise.allSettled([earlier, result]).then(() => {});
    return result;
  }

  /** Resolves when the jobs so far are over. */
  caughtUp(signal?: AbortSignal): Promise<void> {
    return this.run(async () => {}, signal);
  }
}
