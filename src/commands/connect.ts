import * as z from "zod";
import type { Size } from "../desktop/geometry.ts";
import { RdpError } from "../protocol/errors.ts";
import { Application } from "../session/application/application.ts";
import { reattach } from "../session/application/kept.ts";
import { attachToEndpoint, type Login } from "../session/endpoint-target.ts";
import type { EndpointSite } from "../session/record.ts";
import { Route } from "../session/route.ts";
import { attachToDesktop } from "../session/shared-desktop.ts";
import type { Started } from "../session/target.ts";
import { appFlags, appRequest } from "./app-flags.ts";
import type { Call } from "./call.ts";
import { defineCommand } from "./define.ts";
import { endpointFlags, loginsOf, placeOf, protocolFlag } from "./endpoint-flags.ts";
import { displayName, displayOf, hostPath, localPath, shortName } from "./fields.ts";
import { forbid, missing } from "./flag-rules.ts";
import { attendantOf, hostFlags, passwordFlag } from "./host-flags.ts";
import { charterFlags, charterOf } from "./oversight/charter.ts";
import { profileFlag, withProfile } from "./saved-profiles.ts";
import { describeSession, sessionStatus } from "./session-status.ts";

const MIN_SIDE = 100;
const MAX_SIDE = 8192;
const SECONDS: Record<string, number> = { m: 60, h: 3600, d: 86_400 };

const applicationFlags = {
  ...appFlags,
  size: shortName
    .refine(
      (size) =>
        /^\d+x\d+$/i.test(size) &&
        size.split(/x/i).every((side) => Number(side) >= MIN_SIDE && Number(side) <= MAX_SIDE),
      `expected WIDTHxHEIGHT, each from ${MIN_SIDE} to ${MAX_SIDE}`,
    )
    .optional()
    .meta({ placeholder: "WxH", description: "The size of the display (default: 1280x800)" }),
  display_host: z
    .enum(["auto", "remote", "local"])
    .optional()
    .describe("Where Xvfb runs (default: auto, on the host if it has Xvfb)"),
  linger: shortName
    .regex(/^0*[1-9]\d{0,5} ?[smhd]$/i, "expected a whole number with its unit, such as 90s, 30m, 12h or 3d")
    .optional()
    .meta({
      placeholder: "time",
      description:
        "End the app, unsaved work and all, once it has been out of reach this long, such as 12h (default: never)",
    }),
};

const desktopFlags = {
  display: displayName
    .optional()
    .meta({ placeholder: ":N", description: "The desktop's display on the host (default: the only one)" }),
  xauthority: hostPath.optional().describe("Its cookie file on the host (default: whichever fits)"),
};

export const connectFlags = z.strictObject({
  ...profileFlag,
  ...protocolFlag,
  mode: z
    .enum(["application", "desktop"])
    .optional()
    .describe(
      "Run an app in a display of its own, or attach to a desktop (default: desktop if --display is given)",
    ),
  ...hostFlags,
  ...passwordFlag,
  ...endpointFlags,
  ...applicationFlags,
  ...desktopFlags,
  reattach: displayName.optional().meta({
    placeholder: ":N",
    description: "Take over an app that an earlier session left running, as `linux targets` lists it",
  }),
  linux_file_root: hostPath
    .optional()
    .describe(
      "An existing folder on the host, for `files` commands and for the app to start in (default: a new one in ~/.rdp-cli/files)",
    ),
  upload: z.array(localPath).max(1000).optional().meta({
    placeholder: "path",
    repeatable: true,
    operator: true,
    description: "A local file or folder to put in the file root first; may be repeated",
  }),
  ...charterFlags,
  overwrite: z.boolean().optional().describe("Let --upload replace what is there"),
});

type Flags = z.output<typeof connectFlags>;

export const connect = defineCommand({
  name: "connect",
  summary: "Open a session: run an app in a display of its own, or attach to a desktop",
  example: "rdp-cli connect --host build.example --user ann --application gedit",
  effect: "admin",
  toolGroup: "sessions",
  safeFlags: ["profile"],
  input: connectFlags,
  output: sessionStatus,
  async run({ call }, given) {
    if (call.limits && !call.limits.choosesHosts && given.profile === undefined)
      throw new RdpError(
        "usage",
        "--profile is required.",
        "Choose one from `profile list`, or ask the user to save one.",
      );
    const flags = await withProfile(connectFlags, given, call.caller, displacedByMode(given));
    const charter = await charterOf(call, flags);
    const { destination, site } = placeOf(flags, call.caller);
    const { attendant, login } = site
      ? await loginsOf(call, flags)
      : { attendant: await attendantOf(call, flags), login: undefined };
    const route = new Route(destination, attendant);
    if (flags.allow_exec) route.requireHost();
    const session = await call.broker.sessions.open(route, charter, (id) =>
      start(id, route, flags, call, site && login && { site, login }),
    );
    return describeSession(session);
  },
});

/** The flags of a profile that belong to another kind of session than these ask for. */
function displacedByMode({ reattach, mode, display, application }: Flags): object {
  // The app that is taken over has its file root, where an upload could replace its work.
  const files = { linux_file_root: true, upload: true, overwrite: true };
  if (reattach) return { ...applicationFlags, ...desktopFlags, ...files, mode: true };
  if (mode === "desktop" || display) return { ...applicationFlags, mode: true };
  return mode === "application" || application ? { ...desktopFlags, mode: true } : {};
}

function start(
  sessionId: string,
  route: Route,
  flags: Flags,
  { broker, caller, signal, progress }: Call,
  endpoint: { site: EndpointSite; login: Login } | undefined,
): Promise<Started> {
  if (flags.overwrite && !flags.upload) missing("With --overwrite, --upload");
  const files = {
    sessionId,
    root: flags.linux_file_root,
    uploads: flags.upload ?? [],
    overwrite: flags.overwrite ?? false,
    caller,
    onProgress: progress,
  };
  if (endpoint) {
    const { protocol } = endpoint.site;
    const { size, ...ofAnApp } = applicationFlags;
    const unfit = { ...ofAnApp, ...desktopFlags, reattach: true, ...(protocol === "vnc" && { size }) };
    forbid(
      flags,
      { ...unfit, ...(flags.mode === "application" && { mode: true }) },
      `--protocol ${protocol}`,
    );
    const site = { ...endpoint.site, size: protocol === "rdp" ? sizeOf(flags) : undefined };
    return attachToEndpoint(route, { ...endpoint, site, files }, signal);
  }
  if (flags.reattach) {
    forbid(flags, { ...applicationFlags, ...desktopFlags }, "--reattach");
    const claim = { display: displayOf(flags.reattach).number, sessionId, sessions: broker.sessions.list() };
    return reattach(route, claim, files, signal);
  }
  if ((flags.mode ?? (flags.display && "desktop")) === "desktop") {
    forbid(flags, applicationFlags, "--mode desktop");
    const name = flags.display ?? (flags.local ? displayName.safeParse(caller.env.DISPLAY).data : undefined);
    if (flags.xauthority && !name) missing("With --xauthority, --display");
    const display = name === undefined ? undefined : displayOf(name);
    return attachToDesktop(route, { display, xauthority: flags.xauthority, files }, signal);
  }
  forbid(flags, desktopFlags, "--mode application");
  const plan = {
    request: appRequest(flags.application ?? missing("--application"), flags),
    size: sizeOf(flags),
    lingerSeconds: flags.linger === undefined ? undefined : secondsOf(flags.linger),
  };
  return Application.start(
    route,
    { sessionId, plan, displayHost: flags.display_host ?? "auto", files },
    signal,
  );
}

function sizeOf({ size }: Flags): Size {
  const [width = 1280, height = 800] = size?.split(/x/i).map(Number) ?? [];
  return { width, height };
}

function secondsOf(time: string): number {
  return Number.parseInt(time, 10) * (SECONDS[time.slice(-1).toLowerCase()] ?? 1);
}
