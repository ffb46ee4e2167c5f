import { Changes } from "../../async/changes.ts";
import type { AppWindow, Desktop } from "../../desktop/desktop.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Screen } from "../../screen/scene.ts";
import type { Route } from "../route.ts";
import { awaitFirstWindow } from "./app-start.ts";
import { askToClose, busy } from "./closing.ts";
import { type AppRequest, planLaunch } from "./launch-plan.ts";
import { type Role, Supervisor, type Survey, type Workplace } from "./supervisor.ts";

/** A program that the session has started. */
export interface App {
  /** Counts up from 1 in each session. */
  id: number;
  role: Role;
  path: string;
  pid: number;
  /** Undefined while it runs; null if it has ended and nobody saw how. */
  exitStatus: number | null | undefined;
  /** A launcher may have had D-Bus, or a copy that was already running, open this for it. */
  firstWindow?: AppWindow;
}

export interface Workshop {
  supervisor: Supervisor;
  workplace: Workplace;
}

export interface AppsOptions {
  /** In a display of our own, every window is one of our apps'. */
  display: "own" | "shared";
  outlivesLink: boolean;
  /** Called when the first app is started. */
  setUp(signal: AbortSignal): Promise<Workshop>;
}

/** Browsers and office suites go on writing for seconds after their last window has closed. */
const EXIT_MS = 15_000;
const KILLED_MS = 2000;
const MAX_APPS = 1000;

/** The apps of one session, and the shell on their host that looks after them. */
export class Apps {
  /** Fires when one has started or ended. */
  readonly changes = new Changes();
  readonly list: App[] = [];
  readonly #route: Route;
  readonly #options: AppsOptions;
  #workshop: Workshop | undefined;
  #lastId = 0;

  constructor(route: Route, options: AppsOptions) {
    this.#route = route;
    this.#options = options;
  }

  get(id: number): App {
    const app = this.list.find((other) => other.id === id);
    if (app) return app;
    throw new RdpError(
      "not_found",
      `This session has started no app ${id}.`,
      "`rdp-cli linux apps list` shows those that it has.",
    );
  }

  /** Resolves when the app's first window has been drawn. An app that shows none is ended. */
  async start(
    request: AppRequest & { cwd: string | undefined; survey?: Survey },
    screen: Screen,
    signal: AbortSignal,
  ): Promise<App> {
    if (this.#lastId >= MAX_APPS)
      throw new RdpError("limit_exceeded", `This session has started ${MAX_APPS} apps.`, "Connect again.");
    this.#workshop = (await this.reach(signal)) ?? (await this.#options.setUp(signal));
    const { supervisor, workplace } = this.#workshop;
    const survey = request.survey ?? (await supervisor.survey(request.application, request.env.PATH, signal));
    const id = ++this.#lastId;
    const role: Role = `app.${id}.`;
    const plan = planLaunch(request, survey, `${workplace.folder}/${role}`);
    if (plan.keptProfile) await supervisor.claimProfile(role, plan.keptProfile, signal);

    const earlier = new Set(screen.desktop.windows?.latest.map((window) => window.id));
    // Once it is on its way, the app must be on record to be ended, so no deadline cuts this short.
    const pid = await supervisor.launch(role, { ...plan, cwd: request.cwd }, supervisor.host.closed);
    const app: App = { id, role, path: survey.program, pid, exitStatus: undefined };
    this.#watch(supervisor, app);
    const isShared = this.#options.display === "shared";
    app.firstWindow = await awaitFirstWindow(
      { app, exits: this.changes, supervisor, screen, earlier, isShared },
      signal,
    );
    if (this.#options.outlivesLink) supervisor.outliveLink();
    this.list.push(app);
    this.changes.notify();
    return app;
  }

  /** A test for the windows of one app. */
  async ownerTest(app: App, signal: AbortSignal): Promise<(window: AppWindow) => boolean> {
    const pids = new Set(await (await this.reach(signal))?.supervisor.processes(app.role, signal));
    const { id, pid } = app.firstWindow ?? {};
    if (pid && !this.list.some((other) => other.pid === pid)) pids.add(pid);
    // The server gives the ids of a closed window to the next program that connects.
    return (window) =>
      (window.pid ? pids.has(window.pid) : app.exitStatus === undefined && window.id === id) ||
      (window.id === id && window.pid === pid && pid !== undefined);
  }

  /** Asks one app to close, or fails with `busy`. `force` ends it without asking. */
  async stop(app: App, force: boolean, desktop: Desktop, signal: AbortSignal): Promise<void> {
    const isIts = await this.ownerTest(app, signal);
    if (!force) await this.#askToEnd([app], isIts, desktop, signal);
    await (await this.reach(signal))?.supervisor.kill(app.role, signal);
    await this.changes.until(() => app.exitStatus !== undefined, signal);
    const { windows } = desktop;
    if (!windows || (await windows.changes.until(() => !windows.latest.some(isIts), signal, KILLED_MS)))
      return;
    throw new RdpError(
      "not_delivered",
      `${app.path} has ended, but another process holds its window.`,
      "Use `windows close`.",
    );
  }

  async askAllToEnd(desktop: Desktop, signal: AbortSignal): Promise<void> {
    const tests =
      this.#options.display === "own"
        ? [(): boolean => true]
        : await Promise.all(this.list.map((app) => this.ownerTest(app, signal)));
    await this.#askToEnd(this.list, (window) => tests.some((isIts) => isIts(window)), desktop, signal);
  }

  /** Ends every process and removes every file that the apps' supervisor has made. */
  async end(signal: AbortSignal): Promise<void> {
    await (await this.reach(signal))?.supervisor.close();
  }

  /** The supervisor, by a new shell if the link is new. Undefined if there is none, or it has tidied up. */
  async reach(signal: AbortSignal): Promise<Workshop | undefined> {
    if (!this.#workshop) return undefined;
    const host = await this.#route.host(signal);
    const { supervisor: old, workplace } = this.#workshop;
    if (host === old.host && old.shell.isOpen) return this.#workshop;

    const supervisor = await Supervisor.open(host, signal);
    const isThere = await supervisor.adopt(workplace, signal).catch((error) => {
      supervisor.shell.close();
      throw error;
    });
    this.#workshop = isThere ? { supervisor, workplace } : undefined;
    if (!isThere) supervisor.shell.close();
    for (const app of this.list.filter(({ exitStatus }) => exitStatus === undefined)) {
      if (isThere) this.#watch(supervisor, app);
      else this.#exited(app, null);
    }
    return this.#workshop;
  }

  async #askToEnd(
    apps: App[],
    isTheirs: (window: AppWindow) => boolean,
    desktop: Desktop,
    signal: AbortSignal,
  ): Promise<void> {
    if (desktop.windows) await askToClose(desktop.windows, isTheirs, signal);
    if (
      !(await this.changes.until(
        () => apps.every(({ exitStatus }) => exitStatus !== undefined),
        signal,
        EXIT_MS,
      ))
    ) {
      throw busy("The app has no window left but still runs, so it may be saving.");
    }
    for (const { role } of apps) await this.#workshop?.supervisor.outwait(role, signal);
  }

  #watch(supervisor: Supervisor, app: App): void {
    supervisor.exit(app.role).then(
      (status) => this.#exited(app, status),
      // The next supervisor watches again.
      () => {},
    );
  }

  #exited(app: App, status: number | null): void {
    app.exitStatus ??= status;
    this.changes.notify();
  }
}
