import { pause, scoped } from "../../async/abort.ts";
import type { Changes } from "../../async/changes.ts";
import type { AppWindow } from "../../desktop/desktop.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Screen } from "../../screen/scene.ts";
import type { App } from "./apps.ts";
import { firstWindowDrawn } from "./first-window.ts";
import { roleOf, type Supervisor } from "./supervisor.ts";

export interface Starting {
  app: App;
  /** Fires when the app's process has ended. */
  exits: Changes;
  supervisor: Supervisor;
  screen: Screen;
  /** Windows that are not the app's. */
  earlier: Set<number>;
  /** Whether someone else may open a window meanwhile. */
  isShared: boolean;
}

const CHILDREN_POLL_MS = 200;
/** A launcher may have asked D-Bus to start the real app, which is then no child of it. */
const ACTIVATION_MS = 1500;
const LAST_WORDS_MS = 8000;

/** Resolves to an app's first window. If none comes, the app is ended, and the error has its last lines. */
export async function awaitFirstWindow(starting: Starting, signal: AbortSignal): Promise<AppWindow> {
  const { app, supervisor, screen } = starting;
  try {
    const causes = [signal, screen.desktop.closed, supervisor.host.closed];
    return await scoped(causes, (racing) =>
      Promise.race([ownWindow(starting, racing), earlyExit(starting, racing)]),
    );
  } catch (cause) {
    const error = RdpError.from(cause);
    const { path, exitStatus } = app;
    const output = await supervisor.kill(roleOf(app), AbortSignal.timeout(LAST_WORDS_MS)).catch(() => "");
    const printed = output ? `Its last lines:\n${output}` : "It printed nothing.";
    if (error.code === "app_failed")
      throw new RdpError("app_failed", `${error.message} ${printed}`, error.hint, {
        exit_status: exitStatus,
        output,
      });
    if (error.code !== "timeout") throw error;
    throw new RdpError(
      "timeout",
      `${path} showed no window in time. ${printed}`,
      "Check that it is a graphical program, or raise --timeout-ms.",
      { output },
    );
  }
}

async function ownWindow(
  { supervisor, screen, earlier, isShared }: Starting,
  signal: AbortSignal,
): Promise<AppWindow> {
  for (;;) {
    const window = await firstWindowDrawn(screen, ({ id }) => !earlier.has(id), signal);
    if (!isShared || (await supervisor.processes(undefined, signal)).includes(window.pid ?? 0)) return window;
    earlier.add(window.id);
  }
}

/** Fails once nothing is left that could show a window. A launcher that exits with 0 may have started something. */
async function earlyExit(
  { app, exits, supervisor, screen, earlier }: Starting,
  signal: AbortSignal,
): Promise<never> {
  const { windows } = screen.desktop;
  const hasWindows = (): boolean => windows?.latest.some(({ id }) => !earlier.has(id)) ?? false;
  await exits.until(() => app.exitStatus !== undefined, signal);
  if (app.exitStatus === 0) {
    while ((await supervisor.processes(roleOf(app), signal)).length > 0)
      await pause(CHILDREN_POLL_MS, signal);
    await windows?.changes.until(hasWindows, signal, ACTIVATION_MS);
  }
  // A window that turns out to be someone else's joins `earlier` without any news of it.
  while (hasWindows()) await pause(CHILDREN_POLL_MS, signal);
  throw new RdpError(
    "app_failed",
    `${app.path} exited with status ${app.exitStatus ?? "unknown"} before it showed a window.`,
    app.exitStatus === 0 && app.id > 1
      ? "It may have handed over to a copy that was running, as a new tab; take a screenshot."
      : "Check --application, --app-args and --app-env.",
  );
}
