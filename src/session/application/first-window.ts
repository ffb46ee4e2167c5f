import { pause, within } from "../../async/abort.ts";
import type { AppWindow, Desktop } from "../../desktop/desktop.ts";
import { isOneColour } from "../../screen/frame.ts";
import type { Mirror } from "../../screen/mirror.ts";

/** A window that stays one colour for this long is taken to be meant that way. */
const BLANK_MS = 5000;
const ACKNOWLEDGE_MS = 5000;
const QUIET_MS = 50;
/** A window that plays something never comes to rest. */
const RESTLESS_MS = 1000;

export function realWindow(desktop: Desktop): AppWindow | undefined {
  return desktop.windows?.list().findLast(({ kind }) => kind !== "splash");
}

/** Resolves when a window other than a splash is on the screen, has been drawn and has stopped changing. */
export async function firstWindowDrawn(desktop: Desktop, mirror: Mirror, signal: AbortSignal): Promise<void> {
  const isDrawnOrGone = (): boolean => {
    const window = realWindow(desktop);
    return !window || !isOneColour(mirror.latest, window.box);
  };
  do {
    await desktop.windows?.changes.until(() => realWindow(desktop) !== undefined, signal);
    await within(ACKNOWLEDGE_MS, desktop.acknowledge(signal));
    await mirror.current(signal);
    await mirror.changes.until(isDrawnOrGone, signal, BLANK_MS);
    const deadline = performance.now() + RESTLESS_MS;
    for (let seen = mirror.latest; performance.now() < deadline; seen = mirror.latest) {
      await pause(QUIET_MS, signal);
      if ((await mirror.current(signal)) === seen) break;
    }
  } while (!realWindow(desktop));
}
