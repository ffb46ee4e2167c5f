import * as z from "zod";
import { abortable } from "../async/abort.ts";
import type { Session } from "../session/session.ts";

export const controlOutcome = z.object({
  control: z.enum(["agent", "paused", "human"]).describe("Who may send input"),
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
  const wasAsked = handoff.request !== undefined || handoff.hasUnreadAnswer;
  const isOver = (): boolean => !handoff.request && (wasAsked || control.state.name === "agent");
  await abortable(handoff.changes.until(isOver, signal), closing);
  return controlNow(session);
}

export function controlNow({ control, handoff }: Session): z.input<typeof controlOutcome> {
  const answer = handoff.readAnswer();
  return { control: control.state.name, outcome: answer?.outcome ?? null, note: answer?.note || null };
}
