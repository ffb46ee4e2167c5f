import { z } from "zod";
import { LocalHost } from "../host/local/local-host.ts";
import { RdpError } from "../protocol/errors.ts";
import { startApplication } from "../session/application/start.ts";
import { Route } from "../session/route.ts";
import { attachToDesktop } from "../session/shared-desktop.ts";
import type { Started } from "../session/target.ts";
import { appFlags, appRequest } from "./app-flags.ts";
import type { Call } from "./call.ts";
import { defineCommand } from "./define.ts";
import { hostPath, localPath, word } from "./fields.ts";
import { forbid, missing } from "./flag-rules.ts";
import { attendantOf, destinationOf, hostFlags, passwordFlag } from "./host-flags.ts";
import { profileFlag, withProfile } from "./saved-profiles.ts";
import { describeSession, sessionStatus } from "./sessions.ts";

const MIN_SIDE = 100;
const MAX_SIDE = 8192;

const applicationFlags = {
  ...appFlags,
  size: z
    .string()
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
};

const desktopFlags = {
  display: word.optional().meta({ placeholder: ":N", description: "The desktop's display on the host" }),
  xauthority: hostPath
    .optional()
    .describe("Its cookie file on the host (default: $XAUTHORITY or ~/.Xauthority)"),
};

export const connectFlags = z.strictObject({
  ...profileFlag,
  protocol: z
    .enum(["x11", "vnc", "rdp"])
    .optional()
    .meta({ placeholder: "x11", description: "How to reach the screen (default: x11)" }),
  mode: z
    .enum(["application", "desktop"])
    .optional()
    .describe(
      "Run an app in a display of its own, or attach to a desktop (default: desktop if --display is given)",
    ),
  ...hostFlags,
  ...passwordFlag,
  ...applicationFlags,
  ...desktopFlags,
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
  allow_exec: z.boolean().optional().describe("Let `linux apps start` run other programs on the host"),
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
    const flags = await withProfile(connectFlags, given, call.caller);
    if (flags.protocol && flags.protocol !== "x11") {
      throw new RdpError(
        "unsupported",
        `This build has no --protocol ${flags.protocol}.`,
        "Use --protocol x11.",
      );
    }
    const route = new Route(destinationOf(flags, call.caller), await attendantOf(call, flags));
    const session = await call.broker.sessions.open(route, (id) => start(id, route, flags, call));
    session.allowsExec = flags.allow_exec ?? false;
    return describeSession(session);
  },
});

function start(
  sessionId: string,
  route: Route,
  flags: Flags,
  { caller, signal, progress }: Call,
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
  if ((flags.mode ?? (flags.display && "desktop")) === "desktop") {
    forbid(flags, applicationFlags, "--mode desktop");
    const display = flags.display ?? (flags.local ? caller.env.DISPLAY : undefined) ?? missing("--display");
    return attachToDesktop(route, { display, xauthority: flags.xauthority, files }, signal);
  }
  forbid(flags, desktopFlags, "--mode application");
  const [width = 1280, height = 800] = flags.size?.split(/x/i).map(Number) ?? [];
  const options = {
    ...appRequest(flags.application ?? missing("--application"), flags),
    size: { width, height },
    displayHost: flags.display_host ?? "auto",
    files,
    local: new LocalHost(caller),
  };
  return startApplication(route, options, signal);
}
