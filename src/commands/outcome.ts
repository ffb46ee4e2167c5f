import * as z from "zod";
import { abortable, bounded } from "../async/abort.ts";
import type { Reading } from "../perception/element.ts";
import { RdpError } from "../protocol/errors.ts";
import { looksDifferent } from "../screen/difference.ts";
import { type Scene, sceneOf } from "../screen/scene.ts";
import { settle } from "../screen/settle.ts";
import { fitted, type View, wholeScreenLike } from "../screen/view.ts";
import type { Sent } from "../session/gate.ts";
import type { Session } from "../session/session.ts";
import type { Call } from "./call.ts";
import { checkFlags, conditionList, matchFields, quietMs } from "./conditions.ts";
import { outPath } from "./fields.ts";
import { checkOut, formatFor, imageFields, showImage } from "./image.ts";
import { perceptionOf, readSettled } from "./sight.ts";
import { observed, observedFields, showTree, tree } from "./tree-reply.ts";
import { prepareWait } from "./waiting.ts";

const QUIET_MS = 50;
/** Apps often think for half a second before they draw a dialog. */
const UNCHANGED_MS = 1000;
const SETTLE_MS = 5000;
/** For the last look, when the time for everything else is up. */
const LAST_LOOK_MS = 5000;

/** The flags by which any input can also wait for its result. */
export const outcomeFlags = z.object({
  out: outPath
    .optional()
    .describe("Also wait for the screen to settle, save it here and get the next observation"),
  screenshot: z.boolean().optional().meta({
    cli: false,
    description: "Also wait for the screen to settle, and get its image and the next observation",
  }),
  snapshot: z
    .boolean()
    .optional()
    .describe(
      "Also wait for the screen to settle, and get what changed in the tree and the next observation",
    ),
  until: z
    .preprocess(
      (given) => (Array.isArray(given) ? given : ((given as { any?: unknown } | null)?.any ?? [given])),
      conditionList,
    )
    .optional()
    .meta({
      type: "object",
      description: `Wait for a condition of \`wait\`, or the first of a list, such as '{"condition":"window","title":"Save"}'`,
    }),
  quiet_ms: quietMs.describe(
    `How long the screen must rest to count as settled (default: ${QUIET_MS}, more during an animation)`,
  ),
  settle_ms: z
    .int()
    .min(UNCHANGED_MS)
    .max(600_000)
    .optional()
    .meta({
      placeholder: "ms",
      unlisted: true,
      description: `How long to wait for that; at least ${UNCHANGED_MS} (default: ${SETTLE_MS})`,
    }),
});

const settledFields = z.object({
  ...imageFields.partial().shape,
  ...observedFields.shape,
  tree: tree.optional().describe("With --snapshot: the lines that have gone (-), come (+) or changed (~)"),
  changed: z
    .union([z.boolean(), z.literal("unknown")])
    .describe("Whether anything but a caret has changed. `false` never means that repeating is safe"),
  settled: z.boolean().describe("The app took the input and the screen rested; its work may go on"),
});

export const outcomeFields = z.object({ ...matchFields.partial().shape, ...settledFields.partial().shape });

type Flags = z.output<typeof outcomeFlags>;

function showsResult({ out, screenshot, snapshot }: Flags): boolean {
  return Boolean(out || screenshot || snapshot);
}

export function verifyOutcome(flags: Flags): void {
  formatFor(flags.out);
  for (const condition of flags.until ?? []) checkFlags(condition);
  if (showsResult(flags) || (flags.quiet_ms === undefined && flags.settle_ms === undefined)) return;
  throw new RdpError(
    "usage",
    "--quiet-ms and --settle-ms do nothing without --out or --snapshot.",
    "Add one of those, or leave them out.",
  );
}

/** Checks the flags before the input goes, and gives the way to wait for its result afterwards. */
export async function expectOutcome(
  call: Call,
  session: Session,
  flags: Flags & { observation?: string },
): Promise<(sent: Sent<unknown>) => Promise<z.input<typeof outcomeFields>>> {
  const shows = showsResult(flags);
  if (flags.out) await checkOut(call, flags.out);
  const wait = flags.until && (await prepareWait(session, flags.until, call));

  return async (sent) => {
    if (!wait && !shows) return {};
    try {
      const before = await sent.before;
      const match = await wait?.(before, call.signal);
      return {
        ...match,
        ...(shows &&
          (await showSettled(call, session, {
            ...flags,
            before,
            view: sent.view,
            isAwaited: Boolean(match),
          }))),
      };
    } catch (error) {
      const { code, message, hint, details } = RdpError.from(error);
      throw new RdpError(code, `The input was sent. ${message}`, `Do not repeat it unseen. ${hint}`, {
        ...details,
        dispatched: true,
        whole: true,
      });
    }
  };
}

export interface Settling extends Omit<Flags, "until"> {
  before: Scene | undefined;
  /** The one that the input cited. */
  observation?: string;
  /** The image whose scale to keep. */
  view: View | undefined;
  /** Whether a stated condition has been met, so that there is no change left to wait for. */
  isAwaited: boolean;
}

/** Saves the screen once it has settled. If it does not, that is no failure: the caller gets it as it is. */
export function showSettled(
  call: Call,
  session: Session,
  settling: Settling,
): Promise<z.input<typeof settledFields>> {
  const { quiet_ms, settle_ms = SETTLE_MS, isAwaited } = settling;
  const quietMs = quiet_ms ?? QUIET_MS;
  const rest = {
    quietMs,
    unchangedMs: isAwaited ? quietMs : Math.max(quietMs, UNCHANGED_MS),
    adapts: quiet_ms === undefined,
  };
  const start = performance.now();
  const deadline = isAwaited ? Math.min(settle_ms, UNCHANGED_MS + quietMs) : Math.max(settle_ms, 2 * quietMs);
  const perception = perceptionOf(session);
  const since = perception.snapshotOf(settling.observation) ?? perception.latest;
  const scope = since?.scope ?? "view";

  return session.lookToTheEnd(session.closing, async (link, allowed) => {
    let changed = false;
    let settled: Scene | undefined;
    let reading: Reading | undefined;
    const look = async (): Promise<Scene> => {
      const before = settling.before ?? (await sceneOf(link, call.signal));
      const onChange = (): unknown => (changed = true);
      settled = await bounded(deadline, allowed, (signal) =>
        abortable(settle(link, before, { ...rest, onChange }, signal), call.signal),
      ).catch((error) => (error === call.signal.reason ? undefined : Promise.reject(error)));
      const scene = settled ?? (await bounded(LAST_LOOK_MS, allowed, (signal) => sceneOf(link, signal)));
      if (!scene)
        throw new RdpError(
          "timeout",
          "The desktop does not answer.",
          "`rdp-cli status` shows the state of the link.",
        );
      changed ||= looksDifferent(before.frame, scene.frame);
      if (settling.snapshot)
        reading = await bounded(LAST_LOOK_MS, allowed, (signal) =>
          readSettled({ session, link, caller: call.caller, signal }, scope),
        );
      return scene;
    };
    const observation = await session.gate.observe(link, look, ({ frame }) =>
      fitted(wholeScreenLike(frame, settling.view), call.limits?.maxImageSide),
    );
    allowed.throwIfAborted();
    const isSure = changed || performance.now() - start >= UNCHANGED_MS;
    return {
      ...observed(observation),
      ...((settling.out || settling.screenshot) &&
        (await showImage(call, session, observation, { out: settling.out, inline: settling.screenshot }))),
      tree: reading && showTree(session, observation, reading, { scope, since }),
      changed: isSure ? changed : "unknown",
      settled: settled !== undefined,
    };
  });
}
