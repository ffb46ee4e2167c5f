import { Cleanup } from "../async/cleanup.ts";
import type { Desktop } from "../desktop/desktop.ts";
import { Residue } from "../desktop/x11/devices.ts";
import { openX11Desktop, socketOf } from "../desktop/x11/x11-desktop.ts";
import { findCookie } from "../desktop/x11/xauthority.ts";
import type { Shell } from "../host/shell.ts";
import { RdpError } from "../protocol/errors.ts";
import { Mirror } from "../screen/mirror.ts";
import { Apps } from "./application/apps.ts";
import { Supervisor } from "./application/supervisor.ts";
import { pathWord } from "./file-root.ts";
import type { Route } from "./route.ts";
import { type FileOptions, SessionFiles } from "./session-files.ts";
import type { Started, Target } from "./target.ts";

export interface DesktopOptions {
  display: string;
  xauthority?: string;
  files: FileOptions;
}

const MAX_AUTHORITY_BYTES = 64 * 1024;

/** Attaches to a desktop that someone else runs. Nothing is started there unless the agent asks for an app. */
export async function attachToDesktop(
  route: Route,
  options: DesktopOptions,
  signal: AbortSignal,
): Promise<Started> {
  const { number, screen } = parseDisplay(options.display);
  const host = await route.host(signal);
  const shell = await host.openShell(signal);
  const [files, { cookie, xauthority }] = await Promise.all([
    SessionFiles.open(route, shell, options.files, signal),
    findAuthority(shell, number, options.xauthority, host.name, signal),
  ]).finally(() => shell.close());

  const display = { number, screen, cookie, kind: "shared", residue: new Residue() } as const;
  const name = screen ? `:${number}.${screen}` : `:${number}`;
  const apps = new Apps(route, {
    display: "shared",
    outlivesLink: true,
    setUp: (signal) =>
      Cleanup.onFailure(async (cleanup) => {
        const supervisor = cleanup.use(await Supervisor.open(await route.host(signal), signal));
        const [workplace] = await Promise.all([
          supervisor.begin(cookie ?? Buffer.alloc(16), signal),
          supervisor.useDisplay(name, signal),
        ]);
        return { supervisor, workplace };
      }),
  });
  const target: Target = {
    apps,
    facts: {
      mode: "desktop",
      display: name,
      xauthority,
      displayHost: route.isLocal ? "local" : "remote",
      survivesLinkLoss: true,
    },
    attach: async (signal): Promise<Desktop> => openX11Desktop(await route.host(signal), display, signal),
    ending: () => undefined,
    end: (signal) => apps.end(signal),
  };
  return Cleanup.onFailure(async (cleanup) => {
    const desktop = cleanup.use(await target.attach(signal));
    await cleanup.use(files).prepare(signal);
    return { target, desktop, mirror: new Mirror(desktop.pixels), files };
  });
}

function parseDisplay(display: string): { number: number; screen: number } {
  const [, number, screen = 0] = /^(?:unix)?:(\d{1,5})(?:\.(\d{1,2}))?$/.exec(display) ?? [];
  if (number) return { number: Number(number), screen: Number(screen) };
  throw new RdpError(
    "usage",
    `${JSON.stringify(display)} is not the name of a display on the host itself.`,
    "Give --display as :0 or :1.0; `echo $DISPLAY` on that desktop shows it.",
  );
}

async function findAuthority(
  shell: Shell,
  display: number,
  named: string | undefined,
  hostName: string,
  signal: AbortSignal,
): Promise<{ cookie?: Buffer; xauthority?: string }> {
  const {
    socket,
    file,
    bytes,
    machine = "",
  } = await shell.run(
    `[ -S ${socketOf(display)} ] && say socket yes
    set -- ${named ? pathWord(named) : `"\${XAUTHORITY:-$HOME/.Xauthority}"`}
    say file "$1"; say machine "$(uname -n)"
    [ -f "$1" ] && [ -r "$1" ] && say bytes "$(od -An -v -tx1 -N ${MAX_AUTHORITY_BYTES} "$1")"`,
    signal,
  );
  if (!socket) {
    throw new RdpError(
      "display_unavailable",
      `There is no display :${display} on ${hostName}.`,
      "`ls /tmp/.X11-unix` there lists the displays; X0 is :0.",
    );
  }
  if (bytes !== undefined) {
    return {
      cookie: findCookie(Buffer.from(bytes.replaceAll(/\s/g, ""), "hex"), display, machine),
      xauthority: file,
    };
  }
  // Many desktops let their own user in without a cookie.
  if (!named) return {};
  throw new RdpError(
    "display_unauthorized",
    `The authority file ${named} on ${hostName} is missing or cannot be read.`,
    "Pass the file that the desktop itself uses (its $XAUTHORITY) as --xauthority.",
  );
}
