import { Cleanup } from "../../async/cleanup.ts";
import type { Desktop } from "../../desktop/desktop.ts";
import { openX11Desktop } from "../../desktop/x11/x11-desktop.ts";
import type { Route } from "../route.ts";
import type { Facts, Target } from "../target.ts";
import type { App, Apps } from "./apps.ts";
import type { Placement } from "./placement.ts";

/** An app that runs in a display of our own. */
export class Application implements Target {
  readonly facts: Facts;
  readonly app: App;
  readonly apps: Apps;
  readonly #route: Route;
  readonly #placement: Placement;

  constructor(route: Route, placement: Placement, apps: Apps, app: App) {
    const forwarded = placement.displaySupervisor !== undefined;
    this.facts = {
      mode: "application",
      display: `:${placement.display.number}`,
      xauthority: placement.xauthority,
      displayHost: forwarded || route.isLocal ? "local" : "remote",
      survivesLinkLoss: !forwarded,
    };
    this.app = app;
    this.apps = apps;
    this.#route = route;
    this.#placement = placement;
  }

  async attach(signal: AbortSignal): Promise<Desktop> {
    const { displaySupervisor, display } = this.#placement;
    return openX11Desktop(displaySupervisor?.host ?? (await this.#route.host(signal)), display, signal);
  }

  ending(desktop: Desktop): string | undefined {
    const { host } = this.#placement.supervisor;
    if (!this.facts.survivesLinkLoss && host.closed.aborted) {
      return `The link to ${host.name} was lost, and an app with a local display cannot outlive it.`;
    }
    if (this.apps.list.some(({ exitStatus }) => exitStatus === undefined)) return undefined;
    if (!desktop.closed.aborted && desktop.windows?.latest.length) return undefined;
    return this.app.exitStatus === null
      ? "The app has ended."
      : `The app exited with status ${this.app.exitStatus}.`;
  }

  async end(signal: AbortSignal): Promise<void> {
    const cleanup = new Cleanup();
    if (this.#placement.displaySupervisor) cleanup.use(this.#placement.displaySupervisor);
    cleanup.use({ close: () => this.apps.end(signal) });
    await cleanup.close();
  }
}
