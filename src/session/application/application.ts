import { abortable } from "../../async/abort.ts";
import { Changes } from "../../async/changes.ts";
import { Cleanup } from "../../async/cleanup.ts";
import type { Desktop } from "../../desktop/desktop.ts";
import { openX11Desktop, type X11Display } from "../../desktop/x11/x11-desktop.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Route } from "../route.ts";
import type { AppStatus, Facts, Target } from "../target.ts";
import { Supervisor, type Workplace } from "./supervisor.ts";

/** Where an app and its display run. */
export interface Placement {
  display: X11Display;
  /** On the app's host. */
  supervisor: Supervisor;
  workplace: Workplace;
  /** Only if the display is on this machine, with the app's X11 forwarded to it. */
  displaySupervisor?: Supervisor;
  xauthority: string;
}

/** A prompt that is drawn inside a window shows only by that window staying open. */
const CLOSE_MS = 5000;
/** Browsers and office suites go on writing for seconds after their last window has closed. */
const EXIT_MS = 15_000;

/** An app that runs in a display of our own. */
export class Application implements Target {
  readonly facts: Facts;
  readonly app: AppStatus;
  /** Fires when the app's process has ended. */
  readonly changes = new Changes();
  readonly #route: Route;
  readonly #placement: Placement;
  #supervisor: Supervisor;

  constructor(route: Route, placement: Placement, app: Omit<AppStatus, "exitStatus">) {
    const forwarded = placement.displaySupervisor !== undefined;
    this.facts = {
      mode: "application",
      display: `:${placement.display.number}`,
      xauthority: placement.xauthority,
      displayHost: forwarded || route.isLocal ? "local" : "remote",
      survivesLinkLoss: !forwarded,
    };
    this.app = { ...app, exitStatus: undefined };
    this.#route = route;
    this.#placement = placement;
    this.#supervisor = this.#watch(placement.supervisor);
  }

  async attach(signal: AbortSignal): Promise<Desktop> {
    const { host } = this.#placement.displaySupervisor ?? (await this.#reachSupervisor(signal));
    return openX11Desktop(host, this.#placement.display, signal);
  }

  ending(desktop: Desktop): string | undefined {
    const { host } = this.#placement.supervisor;
    if (!this.facts.survivesLinkLoss && host.closed.aborted) {
      return `The link to ${host.name} was lost, and an app with a local display cannot outlive it.`;
    }
    const { exitStatus } = this.app;
    if (exitStatus === undefined || (!desktop.closed.aborted && desktop.windows?.list().length))
      return undefined;
    return exitStatus === null ? "The app has ended." : `The app exited with status ${exitStatus}.`;
  }

  async askToEnd({ windows }: Desktop, signal: AbortSignal): Promise<void> {
    const before = windows?.list() ?? [];
    const isNewDialog = (): boolean =>
      windows?.list().some(({ id, kind }) => kind === "dialog" && !before.some((old) => old.id === id)) ??
      false;
    // To close a dialog would be to answer it, and that is not ours to do.
    const requests = before
      .filter(({ parent }) => parent === undefined)
      .map(({ id }) => windows?.askToClose(id));
    const asked = (await abortable(Promise.all(requests), signal)).includes(true);
    if (asked)
      await windows?.changes.until(() => windows.list().length === 0 || isNewDialog(), signal, CLOSE_MS);

    if (isNewDialog()) throw busy("The app asks something before it closes, most likely whether to save.");
    if (windows?.list().length) {
      throw busy(
        asked
          ? "The app did not close when asked, so it may have unsaved work."
          : "The app's window takes no request to close.",
      );
    }
    if (!(await this.changes.until(() => this.app.exitStatus !== undefined, signal, EXIT_MS))) {
      throw busy("The app has closed its windows but still runs, so it may be saving.");
    }
    await this.#supervisor.outwaitAppProcesses(signal);
  }

  async end(signal: AbortSignal): Promise<void> {
    const cleanup = new Cleanup();
    if (this.#placement.displaySupervisor) cleanup.use(this.#placement.displaySupervisor);
    cleanup.use({ close: async () => (await this.#reachSupervisor(signal)).close() });
    await cleanup.close();
  }

  async #reachSupervisor(signal: AbortSignal): Promise<Supervisor> {
    const host = await this.#route.host(signal);
    if (host === this.#supervisor.host && this.#supervisor.shell.isOpen) return this.#supervisor;
    const supervisor = await Supervisor.open(host, signal);
    try {
      await supervisor.adopt(this.#placement.workplace, signal);
    } catch (error) {
      supervisor.shell.close();
      throw error;
    }
    this.#supervisor = this.#watch(supervisor);
    return supervisor;
  }

  #watch(supervisor: Supervisor): Supervisor {
    supervisor.exit().then(
      (status) => {
        this.app.exitStatus ??= status;
        this.changes.notify();
      },
      // The next supervisor watches again.
      () => {},
    );
    return supervisor;
  }
}

function busy(message: string): RdpError {
  return new RdpError(
    "busy",
    message,
    "Take a screenshot and answer the app, or lose its unsaved work with --force.",
  );
}
