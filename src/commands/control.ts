import * as z from "zod";
import { abortable } from "../async/abort.ts";
import { defineCommand } from "./define.ts";
import { sessionId } from "./fields.ts";
import { describeSession, sessionStatus } from "./session-status.ts";

export const pause = defineCommand({
  name: "pause",
  summary: "Stop the agent's input, running or queued, and refuse more until `resume`",
  example: "rdp-cli pause --session s_7k2m9q",
  effect: "admin",
  toolGroup: "viewer",
  harm: "only_adds",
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
  toolGroup: "admin",
  harm: "only_adds",
  input: z.object({
    session: sessionId,
    force: z
      .boolean()
      .default(false)
      .meta({ operator: true, description: "Also lift a pause that a person caused" }),
  }),
  output: sessionStatus,
  run({ call }, args) {
    const session = call.broker.sessions.get(args.session);
    session.control.apply({ type: "resume", by: args.force ? "person" : "agent" });
    return describeSession(session);
  },
});
