import { z } from "zod";
import { abortable } from "../async/abort.ts";
import type { Session } from "../session/session.ts";
import { defineCommand } from "./define.ts";
import { sessionId } from "./fields.ts";
import { describeSession, sessionStatus } from "./sessions.ts";

export const pause = defineCommand({
  name: "pause",
  summary: "Stop the agent's input, running or queued, and refuse more until `resume`",
  example: "rdp-cli pause --session s_7k2m9q",
  effect: "admin",
  input: z.object({ session: sessionId }),
  output: sessionStatus,
  async run({ call }, args) {
    const session = call.broker.sessions.get(args.session);
    session.control.apply({ type: "pause", by: "agent" });
    await abortable(session.gate.handedOver, call.signal);
    return describeSession(session);
  },
});

export const resume = defineCommand({
  name: "resume",
  summary: "Lift a pause; it never ends a person's control, or Private",
  example: "rdp-cli resume --session s_7k2m9q",
  effect: "admin",
  input: z.object({
    session: sessionId,
    force: z.boolean().default(false).describe("Also lift a pause that a person caused"),
  }),
  output: sessionStatus,
  run({ call }, args) {
    const session = call.broker.sessions.get(args.session);
    session.control.apply({ type: "resume", by: args.force ? "person" : "agent" });
    return describeSession(session);
  },
});

export const controlOutcome = z.object({
  control: sessionStatus.shape.control,
  outcome: z
    .enum(["handed_back", "declined", "withdrawn"])
    .nullable()
    .describe("How the latest handoff or takeover ended"),
  note: z.string().nullable().describe("What the person wrote, if anything"),
});

/** Waits for the answer to the open handoff or, if there is none, until the agent has control. */
export async function controlReturned(
  session: Session,
  signal: AbortSignal,
): Promise<z.input<typeof controlOutcome>> {
  const { control, handoff, closing } = session;
  const wasAsked = handoff.request !== undefined;
  const isOver = (): boolean => !handoff.request && (wasAsked || control.state.name === "agent");
  await abortable(handoff.changes.until(isOver, signal), closing);
  return controlNow(session);
}

export function controlNow({ control, handoff: { answer } }: Session): z.input<typeof controlOutcome> {
  return { control: control.state.name, outcome: answer?.outcome ?? null, note: answer?.note || null };
}
