import * as z from "zod";
import { XWAYLAND_HINT } from "../desktop/x11/xwayland.ts";
import { withShell } from "../host/shell.ts";
import { endKept, holderOf } from "../session/application/kept.ts";
import { findTargets } from "../session/desktop-access.ts";
import { newId } from "../session/ids.ts";
import { Route } from "../session/route.ts";
import type { Call } from "./call.ts";
import { defineCommand } from "./define.ts";
import { endpointFlags, placeOf, protocolFlag } from "./endpoint-flags.ts";
import { displayName, displayOf } from "./fields.ts";
import { attendantOf, hostFlags, passwordFlag } from "./host-flags.ts";
import { profileFlag, withProfile } from "./saved-profiles.ts";

const target = z.object({
  display: z.string(),
  kind: z
    .enum(["desktop", "xwayland", "application"])
    .describe("An X11 desktop, the X11 part of a Wayland one, or an app that rdp-cli keeps running"),
  usable: z.boolean(),
  hint: z.string().describe("How to connect to it, or why that cannot be done"),
  xauthority: z.string().nullable(),
  width: z.int().nullable(),
  height: z.int().nullable(),
  application: z.string().nullable(),
  session: z.string().nullable().describe("The last session that had the app"),
});

const loginFlags = z.object({ ...profileFlag, ...hostFlags, ...passwordFlag });

async function onHost<T>(
  call: Call,
  given: z.output<typeof loginFlags>,
  job: (route: Route) => Promise<T>,
): Promise<T> {
  const flags = await withProfile(
    loginFlags.extend({ ...protocolFlag, ...endpointFlags }),
    given,
    call.caller,
  );
  const route = new Route(placeOf(flags, call.caller).destination, await attendantOf(call, flags));
  return job(route).finally(() => route.close());
}

export const linuxTargets = defineCommand({
  name: "linux targets",
  summary: "List the displays on a host that this account can attach to",
  example: "rdp-cli linux targets --host desk.example",
  effect: "admin",
  toolGroup: "hosts",
  harm: "changes_nothing",
  safeFlags: ["profile"],
  input: loginFlags,
  output: z.object({ targets: z.array(target) }),
  run: ({ call }, flags) =>
    onHost(call, flags, async (route) => {
      const { signal, broker } = call;
      const host = await route.host(signal);
      const { desktops, kept } = await withShell(host, signal, (shell) => findTargets(host, shell, signal));
      const unknown = { xauthority: null, width: null, height: null, application: null, session: null };
      const ofOthers = desktops.map((seen): z.input<typeof target> => {
        const display = `:${seen.number}`;
        if (seen.state === "closed")
          return { display, kind: "desktop", usable: false, hint: seen.reason, ...unknown };
        const known = { ...unknown, ...seen.size, xauthority: seen.xauthority ?? null };
        return seen.state === "usable"
          ? { display, kind: "desktop", usable: true, hint: `Connect with --display ${display}.`, ...known }
          : { display, kind: "xwayland", usable: false, hint: XWAYLAND_HINT, ...known };
      });
      const ours = kept.flatMap((each): z.input<typeof target>[] => {
        if (!each.note) return [];
        const display = `:${each.number}`;
        const { request, size } = each.note.plan;
        const hint = holderOf(each, broker.sessions.list())
          ? `It is open here as --session ${each.owner}.`
          : `Connect with --reattach ${display}, or end it with \`linux end --display ${display}\`.`;
        const xauthority = `${each.workplace.folder}/Xauthority`;
        return [
          {
            display,
            kind: "application",
            usable: true,
            hint,
            xauthority,
            ...size,
            application: request.application,
            session: each.owner,
          },
        ];
      });
      return { targets: [...ofOthers, ...ours] };
    }),
});

export const linuxEnd = defineCommand({
  name: "linux end",
  summary: "End an app and display that an earlier session left on a host",
  example: "rdp-cli linux end --host build.example --display :4711",
  effect: "admin",
  toolGroup: "hosts",
  input: z.object({
    ...loginFlags.shape,
    display: displayName.describe("As `linux targets` lists it"),
    force: z.boolean().default(false).describe("End the app without asking, losing unsaved work"),
  }),
  output: z.object({ display: z.string() }),
  async run({ call }, { display, force, ...flags }) {
    const { number } = displayOf(display);
    const claim = { display: number, sessionId: newId("s", 6), sessions: call.broker.sessions.list() };
    await onHost(call, flags, (route) => endKept(route, claim, force, call.signal));
    return { display: `:${number}` };
  },
});
