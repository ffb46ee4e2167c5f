import { abortable, within } from "./abort.ts";

/** Tells listeners and waiters that some state has changed. */
export class Changes {
  readonly #listeners = new Set<() => void>();

  notify(): void {
    for (const listener of [...this.#listeners]) listener();
  }

  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Whether `condition` came true before `ms` were over. It is tested now and after each change. */
  async until(condition: () => boolean, signal: AbortSignal, ms?: number): Promise<boolean> {
    if (condition()) return true;
    const { promise: met, resolve } = Promise.withResolvers<true>();
    const stop = this.listen(() => condition() && resolve(true));
    try {
      return (await (ms === undefined ? abortable(met, signal) : within(ms, met, signal))) ?? false;
    } finally {
      stop();
    }
  }
}
