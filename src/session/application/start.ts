import { onAbort, pause } from "../../async/abort.ts";
import { Cleanup } from "../../async/cleanup.ts";
import type { Desktop } from "../../desktop/desktop.ts";
import type { Size } from "../../desktop/geometry.ts";
import { openX11Desktop } from "../../desktop/x11/x11-desktop.ts";
import type { Host } from "../../host/host.ts";
import { RdpError } from "../../protocol/errors.ts";
import { Mirror } from "../../screen/mirror.ts";
import type { Route } from "../route.ts";
import { type FileOptions, SessionFiles } from "../session-files.ts";
import type { Started } from "../target.ts";
import { Application } from "./application.ts";
import { firstWindowDrawn } from "./first-window.ts";
import { type AppRequest, planLaunch } from "./launch-plan.ts";
import { noXvfb, placeBesideApp, placeLocally } from "./placement.ts";
import { Supervisor } from "./supervisor.ts";

export interface ApplicationOptions extends AppRequest {
  size: Size;
  displayHost: "auto" | "remote" | "local";
  files: FileOptions;
  /** This machine, for a display that cannot be on the host. */
  local: Host;
}

const CHILDREN_POLL_MS = 200;
/** A launcher may have asked D-Bus to start the real app, which is then no child of it. */
const ACTIVATION_MS = 1500;
const LAST_WORDS_MS = 4000;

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
    const plan = planLaunch(options, survey, workplace.folder);
    if (plan.keptProfile) await supervisor.claimProfile(plan.keptProfile, signal);

    // Apps look for a window manager and its settings as they start, so ours is there first.
    const desktop = cleanup.use(await openX11Desktop(beside ? host : options.local, display, signal));
    const mirror = new Mirror(desktop.pixels);
    const pid = await supervisor.launch({ ...plan, cwd: await files.prepare(signal) }, signal);
    const target = new Application(route, placement, { path: survey.program, pid });
    await awaitWindow({ target, desktop, mirror }, supervisor, signal);
    if (beside) await supervisor.outliveLink(signal);
    return { target, desktop, mirror, files };
  });
}

async function awaitWindow(
  { target, desktop, mirror }: Pick<Started, "desktop" | "mirror"> & { target: Application },
  supervisor: Supervisor,
  signal: AbortSignal,
): Promise<void> {
  const race = new AbortController();
  const stops = [signal, desktop.closed, supervisor.host.closed].map((cause) =>
    onAbort(cause, () => race.abort(cause.reason)),
  );
  try {
    await Promise.race([
      firstWindowDrawn(desktop, mirror, race.signal),
      earlyExit(target, desktop, supervisor, race.signal),
    ]);
  } catch (error) {
    if (!(error instanceof RdpError) || !["app_failed", "timeout"].includes(error.code)) throw error;
    const { path, pid, exitStatus } = target.app;
    const output = await supervisor.lastWords(pid, AbortSignal.timeout(LAST_WORDS_MS)).catch(() => "");
    const printed = output ? `Its last lines:\n${output}` : "It printed nothing.";
    throw error.code === "timeout"
      ? new RdpError(
          "timeout",
          `${path} showed no window in time. ${printed}`,
          "Check that it is a graphical program, or raise --timeout-ms.",
          { output },
        )
      : new RdpError("app_failed", `${error.message} ${printed}`, error.hint, {
          exit_status: exitStatus,
          output,
        });
  } finally {
    race.abort();
    for (const stop of stops) stop();
  }
}

/** Fails once nothing is left that could show a window. A launcher that exits with 0 may have started something. */
async function earlyExit(
  { app, changes }: Application,
  desktop: Desktop,
  supervisor: Supervisor,
  signal: AbortSignal,
): Promise<never> {
  await changes.until(() => app.exitStatus !== undefined, signal);
  const hasWindows = (): boolean => Boolean(desktop.windows?.list().length);
  if (app.exitStatus === 0) {
    while (await supervisor.hasAppProcesses(signal)) await pause(CHILDREN_POLL_MS, signal);
    await desktop.windows?.changes.until(hasWindows, signal, ACTIVATION_MS);
  }
  await desktop.windows?.changes.until(() => !hasWindows(), signal);
  throw new RdpError(
    "app_failed",
    `${app.path} exited with status ${app.exitStatus ?? "unknown"} before it showed a window.`,
    "Check --application, --app-args and --app-env.",
  );
}
