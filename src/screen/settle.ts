import { bounded } from "../async/abort.ts";
import type { Box } from "../desktop/geometry.ts";
import { looksDifferent } from "./difference.ts";
import { type Scene, type Screen, sceneOf } from "./scene.ts";

export interface Rest {
  /** How long the screen must stay the same after a change. */
  quietMs: number;
  /** How long, if it has not changed at all. */
  unchangedMs: number;
  /** Whether changes that come in slow steps lengthen `quietMs`. */
  adapts?: boolean;
  region?: Box;
  /** Called when the screen is first seen to differ from the starting scene. */
  onChange?(): void;
}

/** A look that starts before an app has begun to paint only delays the one that matters. */
const FIRST_PAINT_MS = 25;
/** An app that takes this much longer than the server to answer was at work, and may have more to draw. */
const BUSY_MS = 50;
const LONGEST_STEP_MS = 300;
const BRIEF_QUIET_MS = 80;
/** On a screen that never rests, this long has to do. */
const RESTLESS_MS = 1000;

/** Where no app acknowledges input, a short rest of the screen is the only sign that one has caught up. */
export async function restBriefly(
  screen: Screen,
  signal: AbortSignal,
  { quietMs = BRIEF_QUIET_MS, longestMs = RESTLESS_MS } = {},
): Promise<void> {
  const rest = { quietMs, unchangedMs: quietMs };
  await bounded(longestMs, signal, async (inTime) =>
    settle(screen, await sceneOf(screen, inTime), rest, inTime),
  );
}

/** Resolves to the screen once the app has worked through its input and nothing but a caret has changed for a while. */
export async function settle(
  screen: Screen,
  start: Pick<Scene, "frame"> & Partial<Scene>,
  rest: Rest,
  signal: AbortSignal,
): Promise<Scene> {
  const { desktop, mirror } = screen;
  let { layout } = start;
  let lastChange: { frame: Scene["frame"]; at: number } | undefined;
  let { quietMs } = rest;
  let restingSince: number | undefined;
  let roundTrip = Number.POSITIVE_INFINITY;

  await mirror.stirred(start.frame, signal, FIRST_PAINT_MS);
  for (;;) {
    const asked = performance.now();
    const when = (work: Promise<unknown>): Promise<number> => work.then(() => performance.now());
    const [scene, echoed, acknowledged] = await Promise.all([
      sceneOf(screen, signal),
      when(desktop.survey(signal)),
      when(desktop.acknowledge(signal, layout)),
    ]);
    layout = scene.layout;
    roundTrip = Math.min(roundTrip, echoed - asked);
    if (restingSince === undefined || acknowledged - echoed > BUSY_MS) restingSince = acknowledged;

    if (looksDifferent(lastChange?.frame ?? start.frame, scene.frame, rest.region)) {
      const at = mirror.changedAt;
      if (!lastChange) rest.onChange?.();
      // Over a slow link, steps seem as far apart as our looks are.
      else if (rest.adapts)
        quietMs = Math.max(quietMs, Math.min(2 * (at - lastChange.at - 2 * roundTrip), LONGEST_STEP_MS));
      lastChange = { frame: scene.frame, at };
      restingSince = Math.max(restingSince, at);
    }

    const due = restingSince + (lastChange ? quietMs : rest.unchangedMs);
    if (asked + roundTrip >= due) return scene;
    // One more look is timed to end with the quiet, to catch an app that has gone to work without drawing.
    // Where there is no time left for that, the absence of damage has to do.
    const left = due - performance.now();
    if (left > roundTrip) await mirror.stirred(scene.frame, signal, left - roundTrip);
    else if (!(await mirror.stirred(scene.frame, signal, Math.max(0, left)))) return scene;
  }
}
