import { bounded } from "../../async/abort.ts";
import type { AppWindow } from "../../desktop/desktop.ts";
import { intersection, wholeOf } from "../../desktop/geometry.ts";
import { isOneColour } from "../../screen/frame.ts";
import { type Screen, sceneOf } from "../../screen/scene.ts";
import { settle } from "../../screen/settle.ts";

/** A window that stays one colour for this long is taken to be meant that way. */
const BLANK_MS = 5000;
const QUIET_MS = 50;
/** A window that plays something never comes to rest. */
const RESTLESS_MS = 1500;

/** Resolves to a new window other than a splash, once it has been drawn and has stopped changing. */
export async function firstWindowDrawn(
  screen: Screen,
  isNew: (window: AppWindow) => boolean,
  signal: AbortSignal,
): Promise<AppWindow> {
  const { desktop, mirror } = screen;
  const find = (): AppWindow | undefined =>
    desktop.windows?.latest.findLast(
      (window) => window.isVisible && window.kind !== "splash" && isNew(window),
    );
  const isDrawnOrGone = (): boolean => {
    const window = find();
    const box = window && intersection(window.box, wholeOf(mirror.latest));
    return !box || !isOneColour(mirror.latest, box);
  };
  for (;;) {
    await desktop.windows?.changes.until(() => find() !== undefined, signal);
    const scene = await sceneOf(screen, signal);
    await mirror.changes.until(isDrawnOrGone, signal, BLANK_MS);
    await bounded(RESTLESS_MS, signal, (inTime) =>
      settle(screen, scene, { quietMs: QUIET_MS, unchangedMs: QUIET_MS }, inTime),
    );
    const window = find();
    if (window) return window;
  }
}
