import { Changes } from "../../async/changes.ts";
import { Queue } from "../../async/queue.ts";
import type { AppWindow, Desktop } from "../../desktop/desktop.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Screen } from "../../screen/scene.ts";
import type { Route } from "../route.ts";
import { awaitFirstWindow } from "./app-start.ts";
import { askToClose, busy } from "./closing.ts";
import { type AppRequest, planLaunch } from "./launch-plan.ts";
import {
  type Inspection,
  type Launched,
  roleOf,
  Supervisor,
  type Survey,
  type Workplace,
} from "./supervisor.ts";

/** A program that the session has started. */
export interface App extends Launched {
  /** A launcher may have had D-Bus, or a copy that was already running, open this for it. */
  firstWindow?: { id: number; pid?: number };
}

export interface AppsRecord {
  workplace?: Workplace;
  lastId: number;
  list: App[];
}

export interface Workshop {
  supervisor: Supervisor;
  workplace: Workplace;
}

export interface AppsOptions {
  sessionId: string;
  /** In a display of our own, every window is one of our apps'. */
  display: "own" | "shared";
  outlivesLink: boolean;
  /** How long they outlive it, if not for as long as they run. */
  lingerSeconds?: number;
  /** Called when an app is to start and there is no supervisor. */
  setUp(signal: AbortSignal): Promise<Workshop>;
}

/** Browsers and office suites go on writing for seconds after their last window has closed. */
const EXIT_MS = 15_000;
const KILLED_MS = 2000;
const ADOPT_MS = 20_000;
const MAX_APPS = 1000;

/** The apps of one session, and the shell on their host that looks after them. */
export class Apps {
  /** Fires when one has started or ended. */
  readonly changes = new Changes();
  readonly list: App[];
  readonly #route: Route;
  readonly #options: AppsOptions;
  /** A shell that adopts ends the one before it, so they take turns. */
  readonly #reaching = new Queue();
  #supervisor: Supervisor | undefined;
  #workplace: Workplace | undefined;
  #loss: "vanished" | "taken" = "vanished";
  #lastId: number;

  constructor(
    route: Route,
    options: AppsOptions,
    { workplace, lastId, list }: AppsRecord = { lastId: 0, list: [] },
  ) {
    this.#route = route;
    this.#options = options;
    this.#workplace = workplace;
    this.#lastId = lastId;
    this.list = list;
  }

  get record(): AppsRecord {
    return { workplace: this.#workplace, lastId: this.#lastId, list: this.list };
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
    request: AppRequest & { cwd: string | undefined; survey?: Survey; isMain?: boolean },
    screen: Screen,
    signal: AbortSignal,
  ): Promise<App> {
    if (this.#lastId >= MAX_APPS)
      throw new RdpError("limit_exceeded", `This session has started ${MAX_APPS} apps.`, "Connect again.");
    const { supervisor, workplace } = (await this.reach(signal)) ?? (await this.#setUp(signal));
    const survey = request.survey ?? (await supervisor.survey(request.application, request.env.PATH, signal));
    const id = ++this.#lastId;
    const role = roleOf({ id });
    const { isMain = false } = request;
    const plan = planLaunch(request, survey, `${workplace.folder}/${role}`);
    if (plan.keptProfile) await supervisor.claimProfile(role, plan.keptProfile, signal);

    const earlier = new Set(screen.desktop.windows?.latest.map((window) => window.id));
    // Once it is on its way, the app must be on record to be ended, so no deadline cuts this short.
    const pid = await supervisor.launch(role, isMain, { ...plan, cwd: request.cwd }, supervisor.host.closed);
    const app: App = { id, path: survey.program, pid, isMain };
    this.#watch(supervisor, app);
    const isShared = this.#options.display === "shared";
    const window = await awaitFirstWindow(
      { app, exits: this.changes, supervisor, screen, earlier, isShared },
      signal,
    );
    app.firstWindow = { id: window.id, pid: window.pid };
    if (this.#options.outlivesLink) supervisor.outliveLink(window.pid);
    // An inspection may have found it meanwhile.
    const found = this.list.findIndex((other) => other.id === id);
    this.list[found < 0 ? this.list.length : found] = app;
    this.changes.notify();
    return app;
  }

  /** A test for the windows of one app. */
  async ownerTest(app: App, signal: AbortSignal): Promise<(window: AppWindow) => boolean> {
    const pids = new Set(await (await this.reach(signal))?.supervisor.processes(roleOf(app), signal));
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
    await (await this.reach(signal))?.supervisor.kill(roleOf(app), signal);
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
    const supervisor = (await this.reach(signal))?.supervisor;
    this.forget();
    await supervisor?.close();
    this.#learn({ state: "vanished" });
  }

  /** To be called before the supervisor is closed, so that no other is sent after it. */
  forget(): void {
    this.#supervisor = undefined;
  }

  /** The supervisor, by a new shell if the link is new. Undefined if there is none, or it has tidied up. */
  reach(signal: AbortSignal): Promise<Workshop | undefined> {
    return this.#reaching.run(async () => {
      if (this.#workplace && !this.#isInReach) await this.#adopt(this.#workplace, false, signal);
      const [supervisor, workplace] = [this.#supervisor, this.#workplace];
      return supervisor && workplace && { supervisor, workplace };
    }, signal);
  }

  /** Brings the list up to date with the host. With `claims`, the apps are taken from the session that has them. */
  inspect(signal: AbortSignal, claims = false): Promise<Inspection> {
    return this.#reaching.run(async () => {
      if (!this.#workplace) return { state: this.#loss };
      if (!this.#supervisor || !this.#isInReach) return this.#adopt(this.#workplace, claims, signal);
      return this.#learn(await this.#supervisor.inspect(signal));
    }, signal);
  }

  get #isInReach(): boolean {
    return Boolean(this.#supervisor?.shell.isOpen && !this.#supervisor.host.closed.aborted);
  }

  async #setUp(signal: AbortSignal): Promise<Workshop> {
    const workshop = await this.#options.setUp(signal);
    const { lingerSeconds } = this.#options;
    this.#workplace = workshop.workplace;
    if (lingerSeconds) workshop.supervisor.startWatchdog(lingerSeconds);
    this.#employ(workshop.supervisor);
    return workshop;
  }

  async #adopt(workplace: Workplace, claims: boolean, signal: AbortSignal): Promise<Inspection> {
    const supervisor = await Supervisor.open(await this.#route.host(signal), signal);
    const found = await supervisor
      .adopt(this.#options.sessionId, workplace, claims, signal)
      .catch((error) => {
        supervisor.shell.close();
        throw error;
      });
    this.#employ(supervisor);
    this.#learn(found);
    for (const app of this.list) if (app.exitStatus === undefined) this.#watch(supervisor, app);
    return found;
  }

  #employ(supervisor: Supervisor): void {
    const { lingerSeconds } = this.#options;
    this.#supervisor = supervisor;
    if (lingerSeconds) supervisor.beat(lingerSeconds);
    // Without a shell, nobody would hear of an app's end. After a lost link, the session asks for the next one.
    supervisor.shell.ended.then(() => {
      if (this.#supervisor === supervisor && !supervisor.host.closed.aborted)
        this.reach(AbortSignal.timeout(ADOPT_MS)).catch(() => {});
    });
  }

  #learn(found: Inspection): Inspection {
    if (found.state === "ours") {
      for (const app of found.apps) {
        const known = this.list.find(({ id }) => id === app.id);
        this.#lastId = Math.max(this.#lastId, app.id);
        if (known && known.exitStatus === undefined) known.exitStatus = app.exitStatus;
        // The link was lost as it started, or another session started it.
        if (!known && (app.exitStatus === undefined || (app.isMain && this.list.length === 0)))
          this.list.push(app);
      }
    } else {
      this.#supervisor?.shell.close();
      this.#supervisor = this.#workplace = undefined;
      this.#loss = found.state;
      for (const app of this.list) app.exitStatus ??= null;
    }
    this.changes.notify();
    return found;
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
    for (const app of apps) await this.#supervisor?.outwait(roleOf(app), signal);
  }

  #watch(supervisor: Supervisor, app: App): void {
    supervisor.exit(roleOf(app)).then(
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
