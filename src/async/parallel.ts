import { setMaxListeners } from "node:events";

/** Runs `job` on each item, `width` at a time. After a failure no more start, and the started ones are waited for. */
export async function inParallel<T>(
  items: readonly T[],
  width: number,
  signal: AbortSignal,
  job: (item: T, signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const failing = new AbortController();
  const stop = AbortSignal.any([signal, failing.signal]);
  setMaxListeners(0, stop);
  const remaining = items.values();
  const work = async (): Promise<void> => {
    for (const item of remaining) {
      if (stop.aborted) return;
      await job(item, stop).catch((error) => failing.abort(error));
    }
  };
  await Promise.all(Array.from({ length: Math.min(width, items.length) }, work));
  stop.throwIfAborted();
}
