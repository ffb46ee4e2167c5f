import * as z from "zod";
import type { Attendant } from "../host/ssh/keyring.ts";
import { EndpointTarget } from "../session/endpoint-target.ts";
import { defineCommand } from "./define.ts";
import { loginsOf } from "./endpoint-flags.ts";
import { sessionId } from "./fields.ts";
import { attendantOf, passwordFlag } from "./host-flags.ts";
import { describeSession, sessionStatus } from "./session-status.ts";

export const status = defineCommand({
  name: "status",
  summary: "Show the state of a session",
  example: "rdp-cli status --session s_7k2m9q",
  effect: "observe",
  toolGroup: "core",
  input: z.object({}),
  output: sessionStatus,
  async run({ call, session }) {
    await session.nudge(call.signal);
    return describeSession(session);
  },
});

export const sessions = defineCommand({
  name: "sessions",
  summary: "List the open sessions",
  example: "rdp-cli sessions",
  effect: "admin",
  toolGroup: "sessions",
  harm: "changes_nothing",
  input: z.object({}),
  output: z.object({ sessions: z.array(sessionStatus).describe("Each as `status` gives it") }),
  async run({ call: { broker, signal } }) {
    await Promise.all(broker.sessions.list().map((session) => session.nudge(signal)));
    return { sessions: broker.sessions.list().map(describeSession) };
  },
});

export const reconnect = defineCommand({
  name: "reconnect",
  summary: "Make the link to a session's desktop anew",
  example: "rdp-cli reconnect --session s_7k2m9q",
  effect: "admin",
  toolGroup: "admin",
  input: z.object({ session: sessionId, ...passwordFlag }),
  output: sessionStatus,
  async run({ call }, args) {
    const session = call.broker.sessions.get(args.session);
    const { route, target } = session;
    const renew = (attendant: Attendant): Promise<void> =>
      route.renew(attendant, call.signal, () => session.reconnect(call.signal));
    if (target instanceof EndpointTarget) {
      const { login, attendant } = await loginsOf(call, args);
      await target.logIn(login, () => renew(attendant));
    } else {
      await renew(await attendantOf(call, args));
    }
    return describeSession(session);
  },
});

export const disconnect = defineCommand({
  name: "disconnect",
  summary: "End a session: ask its app to close, then remove what it started",
  example: "rdp-cli disconnect --session s_7k2m9q",
  effect: "admin",
  toolGroup: "sessions",
  input: z.object({
    session: sessionId,
    force: z.boolean().default(false).describe("End the app without asking, losing unsaved work"),
  }),
  output: z.object({
    session: z.string(),
    cleaned_up: z.boolean().describe("False if the host was out of reach, so that something may be left"),
  }),
  async run({ call: { broker, signal } }, { session, force }) {
    return { session, cleaned_up: await broker.sessions.close(broker.sessions.get(session), force, signal) };
  },
});
