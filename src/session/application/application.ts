import { Cleanup } from "../../async/cleanup.ts";
import type { Desktop } from "../../desktop/desktop.ts";
import { openX11Desktop } from "../../desktop/x11/x11-desktop.ts";
import { Mirror } from "../../screen/mirror.ts";
import type { ApplicationSite, TargetRecord } from "../record.ts";
import type { Route } from "../route.ts";
import type { SessionFiles } from "../session-files.ts";
import { type Facts, Gone, type Started, type Target } from "../target.ts";
import { type App, Apps, type AppsRecord } from "./apps.ts";
import { OWN_HOLDER } from "./placement.ts";
import { type ApplicationOptions, type Forwarding, startApplication } from "./start.ts";

/** An app that runs in a display of our own. */
export class Application implements Target {
  readonly facts: Facts;
  readonly apps: Apps;
  isInherited = false;
  readonly #route: Route;
  readonly #sessionId: string;
  readonly #site: ApplicationSite;
  readonly #forwarding: Forwarding | undefined;

  static async start(route: Route, options: ApplicationOptions, signal: AbortSignal): Promise<Started> {
    const { site, apps, forwarding, ...rest } = await startApplication(route, options, signal);
    return { ...rest, target: new Application(route, options.sessionId, site, apps, forwarding) };
  }

  static recall(route: Route, sessionId: string, site: ApplicationSite, record: AppsRecord): Application {
    const options = {
      sessionId,
      display: "own",
      outlivesLink: !site.isForwarded,
      lingerSeconds: site.plan.lingerSeconds,
      setUp: () => Promise.reject(new Gone(`Display :${site.display} is gone.`)),
    } as const;
    return new Application(route, sessionId, site, new Apps(route, options, record));
  }

  private constructor(
    route: Route,
    sessionId: string,
    site: ApplicationSite,
    apps: Apps,
    forwarding?: Forwarding,
  ) {
    this.facts = {
      protocol: "x11",
      mode: "application",
      display: `:${site.display}`,
      xauthority: site.xauthority,
      displayHost: site.isForwarded || route.isLocal ? "local" : "remote",
      survivesLinkLoss: !site.isForwarded,
    };
    this.apps = apps;
    this.#route = route;
    this.#sessionId = sessionId;
    this.#site = site;
    this.#forwarding = forwarding;
  }

  get app(): App | undefined {
    return this.apps.list.findLast(({ isMain }) => isMain);
  }

  get record(): TargetRecord {
    return { mode: "application", site: this.#site, apps: this.apps.record };
  }

  async attach(signal: AbortSignal): Promise<Desktop> {
    const loss = this.ending(undefined);
    if (loss) throw new Gone(loss);
    const { display: number, plan } = this.#site;
    const here = this.#forwarding?.displaySupervisor;
    const found = await (here ?? this.apps).inspect(signal);
    if (found.state === "taken") throw new Gone(`Another session has taken display :${number} over.`);
    if (found.state !== "ours") {
      const causes = plan.lingerSeconds ? "Its --linger ran out, its app ended" : "Its app ended";
      throw new Gone(
        `Display :${number} is gone. ${causes} while it was out of reach, or the host restarted.`,
      );
    }
    if (!found.hasServer) throw new Gone(`The X server of display :${number} has died.`);
    const display = {
      number,
      screen: 0,
      cookie: found.cookie,
      kind: "own",
      holder: OWN_HOLDER,
      isReturn: true,
    } as const;
    return openX11Desktop(here?.host ?? (await this.#route.host(signal)), display, signal);
  }

  ending(desktop: Desktop | undefined): string | undefined {
    const host = this.#forwarding?.host;
    if (this.#site.isForwarded && (!host || host.closed.aborted)) {
      const loss = host ? `The link to ${host.name} was lost` : "The link was lost with the broker";
      return `${loss}, and an app with a local display cannot outlive it.`;
    }
    // A launcher may have ended long before the app that it started, so only the windows can tell.
    if (!desktop || desktop.windows?.latest.length) return undefined;
    if (this.apps.list.some(({ exitStatus }) => exitStatus === undefined)) return undefined;
    const status = this.app?.exitStatus;
    return typeof status === "number" ? `The app exited with status ${status}.` : "The app has ended.";
  }

  async restart(files: SessionFiles, signal: AbortSignal): Promise<Started> {
    const { plan, isForwarded } = this.#site;
    try {
      return await Cleanup.onFailure(async (cleanup) => {
        const desktop = cleanup.use(await this.attach(signal));
        const screen = { desktop, mirror: new Mirror(desktop.pixels) };
        await this.apps.start({ ...plan.request, cwd: files.startingFolder, isMain: true }, screen, signal);
        return { ...screen, target: this, files };
      });
    } catch (error) {
      if (!(error instanceof Gone)) throw error;
    }
    await this.end(signal);
    const displayHost = isForwarded ? "local" : "remote";
    return Application.start(this.#route, { sessionId: this.#sessionId, plan, displayHost, files }, signal);
  }

  async end(signal: AbortSignal): Promise<void> {
    const cleanup = new Cleanup();
    if (this.#forwarding) cleanup.use(this.#forwarding.displaySupervisor);
    cleanup.use({ close: () => this.apps.end(signal) });
    await cleanup.close();
  }
}
