import type { z } from "zod";
import { pause, scoped } from "../async/abort.ts";
import { RdpError } from "../protocol/errors.ts";
import type { Scene } from "../screen/scene.ts";
import type { Session } from "../session/session.ts";
import type { Call } from "./call.ts";
import type { Condition, matchFields } from "./conditions.ts";
import { WATCHES } from "./watches.ts";

export type Match = z.input<typeof matchFields>;

/** Conditions that can still come true when the app has gone. */
const OUTLAST_THE_APP = ["file", "transfer", "control"];
/** An app's end brings other news with it, such as that its window is gone. */
const AFTERMATH_MS = 500;

const HINTS: Record<string, string> = {
  file: "A file counts only if it is in the file root, not empty, and newer than the last input or than --since. `files list` shows what is there.",
  transfer: "It goes on; `files status` shows how far it is.",
  control: "`status` shows who has control. Wait again, with a longer --timeout-ms.",
};

/** Checks the conditions, and gives the way to wait for the first of them to hold. */
export async function prepareWait(
  session: Session,
  conditions: Condition[],
  call: Call,
): Promise<(before: Scene | undefined, signal: AbortSignal) => Promise<Match>> {
  const watches = await Promise.all(
    conditions.map(async (condition) => {
      const since =
        condition.since === undefined ? undefined : session.gate.observations.recall(condition.since).scene;
      return {
        name: condition.condition,
        since,
        watch: await WATCHES[condition.condition](condition, session, call),
      };
    }),
  );
  const names = [...new Set(watches.map(({ name }) => name))];

  return (before, signal) =>
    scoped([signal, session.closing], async (racing) => {
      const start = performance.now();
      const matches = watches.map(async ({ name, since, watch }, index) => {
        const findings = await watch(since ?? before, racing);
        return { matched: name, index, elapsed_ms: Math.round(performance.now() - start), ...findings };
      });
      const isHopeless = !names.some((name) => OUTLAST_THE_APP.includes(name));
      try {
        return await Promise.race([...matches, ...(isHopeless ? [sessionEnd(session, racing)] : [])]);
      } catch (error) {
        if (!signal.aborted || RdpError.from(signal.reason).code !== "timeout") throw error;
        const elapsed = Math.round(performance.now() - start);
        const hint =
          names.map((name) => HINTS[name]).find(Boolean) ??
          "Take a screenshot to see why; --timeout-ms allows longer.";
        throw new RdpError(
          "timeout",
          `The condition \`${names.join("` or `")}\` did not hold within ${elapsed} ms.`,
          hint,
          { elapsed_ms: elapsed },
        );
      }
    });
}

async function sessionEnd(session: Session, signal: AbortSignal): Promise<never> {
  for (;;) {
    await session.changes.until(() => session.state.name === "ended", signal);
    await pause(AFTERMATH_MS, signal);
    // This fails, and says why the session has ended, unless a new window has brought it back.
    await session.link(signal);
  }
}
