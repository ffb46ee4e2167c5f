import { Cleanup } from "../async/cleanup.ts";
import type { Desktop } from "../desktop/desktop.ts";
import { openX11Desktop } from "../desktop/x11/x11-desktop.ts";
import { withShell } from "../host/shell.ts";
import { RdpError } from "../protocol/errors.ts";
import { Mirror } from "../screen/mirror.ts";
import { Apps, type AppsOptions, type AppsRecord } from "./application/apps.ts";
import { Supervisor } from "./application/supervisor.ts";
import { chooseDesktop, readCredentials, searchCredentials } from "./desktop-access.ts";
import type { Credentials } from "./desktops.ts";
import type { DesktopSite, TargetRecord } from "./record.ts";
import type { Route } from "./route.ts";
import { type FileOptions, SessionFiles } from "./session-files.ts";
import { type Facts, Gone, type Started, type Target } from "./target.ts";

export interface DesktopOptions {
  /** If left out, the only one that the account can use. */
  display?: { number: number; screen: number };
  xauthority?: string;
  files: FileOptions;
}

/** Attaches to a desktop that someone else runs. Nothing is started there unless the agent asks for an app. */
export function attachToDesktop(
  route: Route,
  options: DesktopOptions,
  signal: AbortSignal,
): Promise<Started> {
  const { display, xauthority } = options;
  return Cleanup.onFailure(async (cleanup) => {
    const host = await route.host(signal);
    const [files, found] = await withShell(host, signal, (shell) =>
      Promise.all([
        SessionFiles.open(route, shell, options.files, signal).then((opened) => cleanup.use(opened)),
        display
          ? readCredentials(shell, display.number, xauthority, host.name, signal).then((read) => ({
              ...read,
              ...display,
            }))
          : chooseDesktop(host, shell, signal).then((only) => ({ ...only, screen: 0 })),
      ]),
    );
    const site = { display: found.number, screen: found.screen, isNamed: xauthority !== undefined };
    const target = new SharedDesktop(route, options.files.sessionId, site);
    const desktop = cleanup.use(await target.open(found, false, signal));
    await files.prepare(signal);
    return { target, desktop, mirror: new Mirror(desktop.pixels), files };
  });
}

/** A desktop that someone else runs, under its own window manager. */
export class SharedDesktop implements Target {
  readonly apps: Apps;
  readonly #route: Route;
  readonly #sessionId: string;
  readonly #site: DesktopSite;
  #cookie: Buffer | undefined;

  constructor(route: Route, sessionId: string, site: DesktopSite, apps?: AppsRecord) {
    this.#route = route;
    this.#sessionId = sessionId;
    this.#site = site;
    const setUp: AppsOptions["setUp"] = (signal) =>
      Cleanup.onFailure(async (cleanup) => {
        const supervisor = cleanup.use(await Supervisor.open(await route.host(signal), signal));
        const [workplace] = await Promise.all([
          supervisor.begin(sessionId, this.#cookie ?? Buffer.alloc(16), signal),
          supervisor.useDisplay(this.facts.display, signal),
        ]);
        return { supervisor, workplace };
      });
    this.apps = new Apps(route, { sessionId, display: "shared", outlivesLink: true, setUp }, apps);
  }

  get facts(): Facts {
    const { display, screen, xauthority } = this.#site;
    return {
      protocol: "x11",
      mode: "desktop",
      display: screen ? `:${display}.${screen}` : `:${display}`,
      xauthority,
      displayHost: this.#route.isLocal ? "local" : "remote",
      survivesLinkLoss: true,
    };
  }

  get record(): TargetRecord {
    return { mode: "desktop", site: this.#site, apps: this.apps.record };
  }

  async attach(signal: AbortSignal): Promise<Desktop> {
    const { display, xauthority, isNamed } = this.#site;
    const host = await this.#route.host(signal);
    try {
      const [credentials] = await Promise.all([
        withShell(host, signal, (shell) =>
          readCredentials(shell, display, xauthority, host.name, signal).catch((error): Credentials => {
            if (isNamed || RdpError.from(error).code !== "display_unauthorized") throw error;
            return {};
          }),
        ),
        this.apps.inspect(signal),
      ]);
      return await this.open(credentials, true, signal);
    } catch (cause) {
      const error = RdpError.from(cause);
      if (!error.code.startsWith("display_") && error.code !== "unsupported") throw error;
      throw new Gone(`Display ${this.facts.display} is gone. ${error.message}`);
    }
  }

  /** If the display refuses what is in a file that the user did not name, the account's other cookies are tried. */
  async open(credentials: Credentials, isReturn: boolean, signal: AbortSignal): Promise<Desktop> {
    const { display: number, screen, isNamed } = this.#site;
    const host = await this.#route.host(signal);
    const openWith = async ({ cookie, xauthority }: Credentials): Promise<Desktop> => {
      const display = { number, screen, cookie, kind: "shared", holder: this.#sessionId, isReturn } as const;
      const desktop = await openX11Desktop(host, display, signal);
      this.#cookie = cookie;
      this.#site.xauthority = xauthority;
      return desktop;
    };
    return openWith(credentials).catch(async (error) => {
      const mayBeElsewhere = !isNamed && RdpError.from(error).code === "display_unauthorized";
      const other = mayBeElsewhere && (await searchCredentials(host, number, signal));
      if (!other) throw error;
      return openWith(other);
    });
  }

  ending(): undefined {}

  end(signal: AbortSignal): Promise<void> {
    return this.apps.end(signal);
  }
}
