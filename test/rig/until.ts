import { setTimeout as delay } from "node:timers/promises";

/**
 * Polls until `condition` gives something truthy, and returns that. A condition that throws counts as not
 * yet true, and its last error becomes the cause of the time-out.
 */
export async function until<T>(
  condition: () => T | Promise<T>,
  { timeoutMs = 20_000, intervalMs = 25 } = {},
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  do {
    try {
      const value = await condition();
      if (value) return value as NonNullable<Exclude<T, false>>;
    } catch (error) {
      cause = error;
    }
    await delay(intervalMs);
  } while (performance.now() < deadline);
  throw new Error(`Still not true after ${timeoutMs} ms: ${condition}`, { cause });
}
