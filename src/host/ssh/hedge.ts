import { onAbort } from "../../async/abort.ts";

const HEDGE_MS = 600;
const MAX_OPEN = 4;

/**
 * Starts a fresh `attempt` every so often, until one answers or fails, and stops the others. The kernel
 * repeats a lost SYN ever more rarely, so one attempt could miss a link's return by many seconds. The oldest
 * is kept, since it is the first to answer on a link that is only slow.
 */
export function hedge<T>(
  attempt: (signal: AbortSignal, answered: () => void) => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  const open: AbortController[] = [];
  let timer: NodeJS.Timeout | undefined;
  const keepOnly = (kept?: AbortController): void => {
    clearInterval(timer);
    for (const other of open) if (other !== kept) other.abort(signal.reason);
  };
  let stop = (): void => {};
  return new Promise<T>((resolve, reject) => {
    const start = (): void => {
      if (open.length === MAX_OPEN) open.splice(1, 1)[0]?.abort();
      const own = new AbortController();
      open.push(own);
      attempt(own.signal, () => keepOnly(own)).then(resolve, (error) => {
        if (own.signal.aborted) return;
        keepOnly();
        reject(error);
      });
    };
    timer = setInterval(start, HEDGE_MS);
    start();
    stop = onAbort(signal, () => {
      keepOnly();
      reject(signal.reason);
    });
  }).finally(() => stop());
}
