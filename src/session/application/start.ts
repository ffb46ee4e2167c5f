import { Cleanup } from "../../async/cleanup.ts";
import type { Size } from "../../desktop/geometry.ts";
import { openX11Desktop } from "../../desktop/x11/x11-desktop.ts";
import type { Host } from "../../host/host.ts";
import { RdpError } from "../../protocol/errors.ts";
import { Mirror } from "../../screen/mirror.ts";
import type { Route } from "../route.ts";
import { type FileOptions, SessionFiles } from "../session-files.ts";
import type { Started } from "../target.ts";
import { Application } from "./application.ts";
import { Apps } from "./apps.ts";
import type { AppRequest } from "./launch-plan.ts";
import { noXvfb, placeBesideApp, placeLocally } from "./placement.ts";
import { Supervisor } from "./supervisor.ts";

export interface ApplicationOptions extends AppRequest {
  size: Size;
  displayHost: "auto" | "remote" | "local";
  files: FileOptions;
  /** This machine, for a display that cannot be on the host. */
  local: Host;
}

/** Starts a display, a bus and the app, and resolves when the app's first window has been drawn. */
export async function startApplication(
  route: Route,
  options: ApplicationOptions,
  signal: AbortSignal,
): Promise<Started> {
  try {
    return await start(route, options, signal);
  } catch (cause) {
    const first = RdpError.from(cause);
    if (route.isLocal || options.displayHost !== "auto" || first.details.reason !== "socket_refused")
      throw first;
    // The host has Xvfb but lets us at no socket, and it may still forward X11.
    return start(route, { ...options, displayHost: "local" }, signal).catch((second) => {
      if (!(second instanceof RdpError) || second.code !== "display_unavailable") throw second;
      throw new RdpError(
        first.code,
        `${first.message} Also: ${second.message}`,
        `${first.hint} Or: ${second.hint}`,
      );
    });
  }
}

function start(route: Route, options: ApplicationOptions, signal: AbortSignal): Promise<Started> {
  return Cleanup.onFailure(async (cleanup) => {
    const host = await route.host(signal);
    const scout = cleanup.use(await Supervisor.open(host, signal));
    const [files, survey] = await Promise.all([
      SessionFiles.open(route, scout.shell, options.files, signal),
      scout.survey(options.application, options.env.PATH, signal),
    ]);
    cleanup.use(files);

    const beside =
      route.isLocal || (options.displayHost === "auto" ? survey.hasXvfb : options.displayHost === "remote");
    if (beside && !survey.hasXvfb) throw noXvfb(host.name);
    if (!beside) await scout.close();
    const placement = beside
      ? await placeBesideApp(scout, options.size, signal)
      : await placeLocally(
          { local: options.local, remote: host, remoteHasXvfb: survey.hasXvfb },
          options.size,
          cleanup,
          signal,
        );
    const { supervisor, workplace, display } = placement;
    const apps = new Apps(route, {
      display: "own",
      outlivesLink: beside,
      setUp: async () => ({ supervisor, workplace }),
    });

    // Apps look for a window manager and its settings as they start, so ours is there first.
    const desktop = cleanup.use(await openX11Desktop(beside ? host : options.local, display, signal));
    const mirror = new Mirror(desktop.pixels);
    const app = await apps.start(
      { ...options, cwd: await files.prepare(signal), survey },
      { desktop, mirror },
      signal,
    );
    return { target: new Application(route, placement, apps, app), desktop, mirror, files };
  });
}
