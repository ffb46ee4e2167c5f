import * as z from "zod";
import { RdpError } from "../protocol/errors.ts";
import type { HandoffRequest } from "../session/handoff.ts";
import type { Session } from "../session/session.ts";
import { BY_VIEWER, type Reach, summon } from "../viewer/summon.ts";
import { Viewer } from "../viewer/viewer.ts";
import { controlNow, controlOutcome } from "./control-outcome.ts";
import { defineCommand } from "./define.ts";
import { sessionId } from "./fields.ts";

const MAX_MESSAGE_LENGTH = 4000;

export const handoff = defineCommand({
  name: "handoff",
  summary: "Ask a person to take over, and wait until they hand back or decline",
  example: "rdp-cli handoff --session s_7k2m9q --message 'Please log in.' --private",
  effect: "admin",
  toolGroup: "core",
  harm: "only_adds",
  input: z.object({
    session: sessionId,
    message: z
      .string()
      .trim()
      .min(1)
      .max(MAX_MESSAGE_LENGTH)
      .optional()
      .meta({ placeholder: "text", description: "What the person is asked to do" }),
    private: z.boolean().default(false).describe("Their control starts with Private on"),
    no_wait: z
      .boolean()
      .default(false)
      .describe("Reply once the request is shown; `wait --condition control` picks it up"),
    withdraw: z.boolean().default(false).describe("In place of --message: take back the open request"),
  }),
  output: controlOutcome.extend({
    reached: z.boolean().describe("Whether the request is known to have got to anyone"),
    reached_by: z.enum(["viewer", "window", "notify"]).nullable(),
    reason: z.string().nullable().describe("Why nobody was reached"),
  }),
  isOpenEnded: () => true,
  async run({ call: { broker, caller, signal } }, { message, ...args }) {
    const session = broker.sessions.get(args.session);
    if (args.withdraw === (message !== undefined))
      throw new RdpError(
        "usage",
        args.withdraw ? "--message does not go with --withdraw." : "--message is required.",
        "See `rdp-cli handoff --help`.",
      );
    let reach: Reach = { reached: false, reached_by: null, reason: null };
    if (message === undefined) {
      session.handoff.withdraw();
      return { ...controlNow(session), ...reach };
    }
    if (session.state.name === "ended") await session.link(signal);

    const request = { message, private: args.private };
    session.handoff.ask(request);
    try {
      reach = await summon(session, request, { caller, runtimeFolder: broker.runtimeFolder, signal });
      if (!args.no_wait) await answered(session, request, signal);
    } catch (cause) {
      const { code, message: what, hint } = RdpError.from(cause);
      const stillOpen = "The request is still shown. `rdp-cli wait --condition control` picks it up again.";
      throw new RdpError(code, what, code === "timeout" ? stillOpen : hint, reach);
    }
    if (session.handoff.latestRequest !== request) {
      return { control: session.control.state.name, outcome: "withdrawn", note: null, ...reach } as const;
    }
    const now = controlNow(session);
    const isAnswered = now.outcome === "handed_back" || now.outcome === "declined";
    return { ...now, ...(isAnswered && !reach.reached ? BY_VIEWER : reach) };
  },
});

/** Fails if the session ends first, unless a person closed the app and can still hand back with a note. */
async function answered(session: Session, request: HandoffRequest, signal: AbortSignal): Promise<void> {
  const { control, handoff, closing } = session;
  const isMoot = (): boolean =>
    closing.aborted || (session.state.name === "ended" && control.state.name !== "human");
  await Viewer.of(session).audience.changes.until(() => handoff.request !== request || isMoot(), signal);
  if (handoff.request === request) await session.link(signal);
}
