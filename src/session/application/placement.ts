import { randomBytes } from "node:crypto";
import type { Cleanup } from "../../async/cleanup.ts";
import type { Size } from "../../desktop/geometry.ts";
import { Residue } from "../../desktop/x11/devices.ts";
import { socketOf, type X11Display } from "../../desktop/x11/x11-desktop.ts";
import type { Host } from "../../host/host.ts";
import { RdpError } from "../../protocol/errors.ts";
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

type OwnDisplay = Pick<Placement, "workplace" | "xauthority"> & { display: X11Display & { cookie: Buffer } };

/** The display on the app's own machine, where the app is quick to draw and outlives the link. */
export async function placeBesideApp(
  supervisor: Supervisor,
  size: Size,
  signal: AbortSignal,
): Promise<Placement> {
  return { ...(await startDisplay(supervisor, size, "near", signal)), supervisor };
}

/** The display on this machine, with the app's X11 forwarded to it. */
export async function placeLocally(
  { local, remote, remoteHasXvfb }: { local: Host; remote: Host; remoteHasXvfb: boolean },
  size: Size,
  cleanup: Cleanup,
  signal: AbortSignal,
): Promise<Placement> {
  const displaySupervisor = cleanup.use(await Supervisor.open(local, signal));
  if (!(await displaySupervisor.hasXvfb(signal)))
    throw noXvfb(remoteHasXvfb ? local.name : `${remote.name} or on ${local.name}`);
  const { display, xauthority } = await startDisplay(displaySupervisor, size, "forwarded", signal);

  const { cookie } = display;
  const connect = (): ReturnType<Host["openSocket"]> =>
    local.openSocket(socketOf(display.number), "pixels", local.closed);
  const supervisor = cleanup.use(await Supervisor.open(remote, signal, { cookie, connect }));
  const [workplace] = await Promise.all([
    supervisor.begin(cookie, signal),
    supervisor.useForwardedDisplay(signal),
  ]);
  return { display, xauthority, supervisor, workplace, displaySupervisor };
}

export function noXvfb(where: string): RdpError {
  return new RdpError(
    "display_unavailable",
    `There is no Xvfb on ${where}.`,
    "Install it (Debian and Ubuntu call the package xvfb), or attach to a running desktop with --mode desktop.",
  );
}

async function startDisplay(
  supervisor: Supervisor,
  size: Size,
  clients: "near" | "forwarded",
  signal: AbortSignal,
): Promise<OwnDisplay> {
  const cookie = randomBytes(16);
  const [workplace, number] = await Promise.all([
    supervisor.begin(cookie, signal),
    supervisor.startDisplay(size, clients, signal),
  ]);
  return {
    display: { number, screen: 0, cookie, kind: "own", residue: new Residue() },
    workplace,
    xauthority: `${workplace.folder}/Xauthority`,
  };
}
