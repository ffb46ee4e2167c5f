import * as z from "zod";
import type { Attendant } from "../host/ssh/keyring.ts";
import { isPrivate } from "../session/control-state.ts";
import { EndpointTarget } from "../session/endpoint-target.ts";
import type { Session } from "../session/session.ts";
import { controlOutcome } from "./control-outcome.ts";
import { defineCommand } from "./define.ts";
import { loginsOf } from "./endpoint-flags.ts";
import { sessionId } from "./fields.ts";
import { attendantOf, passwordFlag } from "./host-flags.ts";

export const sessionStatus = z.object({
  session: z.string().describe("The session's id"),
  state: z.enum(["connected", "reconnecting", "ended"]),
  reason: z.string().nullable().describe("Why it is not connected"),
  control: controlOutcome.shape.control,
  private: z.boolean().describe("Whether a person has hidden the screen and the clipboard"),
  handoff: z.string().nullable().describe("The message of a handoff that nobody has answered"),
  protocol: z.enum(["x11", "vnc", "rdp"]),
  mode: z.enum(["application", "desktop"]),
  host: z.string(),
  width: z.int(),
  height: z.int(),
  display: z
    .string()
    .describe("The display's name on the machine where it runs, or the VNC or RDP server's address"),
  xauthority: z.string().nullable().describe("Its cookie file there"),
  display_host: z.enum(["remote", "local"]),
  survives_link_loss: z.boolean().describe("Whether the desktop is still there after a lost link"),
  file_root: z.string().nullable().describe("The folder on the host that `files` commands can reach"),
  app: z
    .object({ path: z.string(), pid: z.int(), running: z.boolean(), exit_status: z.int().nullable() })
    .nullable()
    .describe("The process that `connect` started"),
  capabilities: z.object({
    exact_sync: z.boolean(),
    acknowledge: z.boolean(),
    clipboard: z.boolean(),
    manages_windows: z.boolean(),
    windows: z.boolean(),
    files: z.boolean(),
    security: z.string().optional(),
    certificate: z.string().nullable().optional(),
    features: z.array(z.string()).optional(),
  }),
});

export function describeSession({
  id,
  state,
  hostName,
  route,
  size: { width, height },
  target,
  lastLink,
  files,
  control,
  handoff,
}: Session): z.input<typeof sessionStatus> {
  const { facts, app } = target;
  const capabilities = lastLink?.desktop.capabilities;
  const negotiated = capabilities?.negotiated;
  return {
    session: id,
    state: state.name,
    reason: state.name === "connected" ? null : state.reason,
    control: control.state.name,
    private: isPrivate(control.state),
    handoff: handoff.request?.message ?? null,
    protocol: facts.protocol,
    mode: facts.mode,
    host: hostName,
    width,
    height,
    display: facts.display,
    xauthority: facts.xauthority ?? null,
    display_host: facts.displayHost,
    survives_link_loss: facts.survivesLinkLoss,
    file_root: route.hasHost ? files.root.path : null,
    app: app
      ? {
          path: app.path,
          pid: app.pid,
          running: app.exitStatus === undefined && state.name !== "ended",
          exit_status: app.exitStatus ?? null,
        }
      : null,
    capabilities: {
      exact_sync: capabilities?.exactSync ?? false,
      acknowledge: capabilities?.acknowledge ?? false,
      clipboard: capabilities?.clipboard ?? false,
      manages_windows: capabilities?.managesWindows ?? false,
      windows: facts.protocol === "x11",
      files: route.hasHost,
      ...(negotiated && { ...negotiated, certificate: negotiated.certificate ?? null }),
    },
  };
}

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
