/** Calls `listener` when the signal fires, or now if it already has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener, { once: true });
  return () => signal.removeEventListener("abort", listener);
}

/**
 * Stops waiting for `work` when the signal fires. The work itself goes on, so a result that holds a
 * resource goes to `discard` when it comes too late.
 */
export function abortable<T>(work: Promise<T>, signal: AbortSignal, discard?: (late: T) => void): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const stop = onAbort(signal, () => {
      reject(signal.reason);
      work.then(discard, () => {});
    });
    work.then(resolve, reject).finally(stop);
  });
}

/** What `work` gives within `ms`, or undefined. */
export async function within<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  const late = Promise.withResolvers<undefined>();
  using _timer = setTimeout(late.resolve, ms, undefined);
  const first = Promise.race([work, late.promise]);
  return await (signal ? abortable(first, signal) : first);
}

/** Unlike the timers of Node, this rejects with the signal's own reason. */
export function pause(ms: number, signal?: AbortSignal): Promise<undefined> {
  return within(ms, new Promise<never>(() => {}), signal);
}

/** Runs `job` with a signal that fires along with any of `causes`, and when the job is over. */
export async function scoped<T>(causes: AbortSignal[], job: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const scope = new AbortController();
  const stops = causes.map((cause) => onAbort(cause, () => scope.abort(cause.reason)));
  try {
    return await job(scope.signal);
  } finally {
    for (const stop of stops) stop();
    scope.abort();
  }
}

/** What `job` gives within `ms`, or undefined. Unlike `within`, this stops a job that takes longer. */
export function bounded<T>(
  ms: number,
  signal: AbortSignal,
  job: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  return scoped([signal], (inTime) => within(ms, job(inTime)));
}
