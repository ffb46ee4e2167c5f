import { randomBytes } from "node:crypto";
import type { Cleanup } from "../../async/cleanup.ts";
import type { Size } from "../../desktop/geometry.ts";
import { socketOf, type X11Display } from "../../desktop/x11/x11-desktop.ts";
import type { Host } from "../../host/host.ts";
import { requireLinux } from "../../host/local/linux-only.ts";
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

/** Whichever session comes next to a display of our own succeeds the one before it. */
export const OWN_HOLDER = "own";

export interface DisplayWish {
  sessionId: string;
  size: Size;
}

type OwnDisplay = Pick<Placement, "workplace" | "xauthority"> & { display: X11Display & { cookie: Buffer } };

/** The display on the app's own machine, where the app is quick to draw and outlives the link. */
export async function placeBesideApp(
  supervisor: Supervisor,
  wish: DisplayWish,
  signal: AbortSignal,
): Promise<Placement> {
  return { ...(await startDisplay(supervisor, wish, "near", signal)), supervisor };
}

/** The display on this machine, with the app's X11 forwarded to it. */
export async function placeLocally(
  { local, remote, remoteHasXvfb }: { local: Host; remote: Host; remoteHasXvfb: boolean },
  wish: DisplayWish,
  cleanup: Cleanup,
  signal: AbortSignal,
): Promise<Placement> {
  requireLinux(
    remoteHasXvfb ? "A local display" : `There is no Xvfb on ${remote.name}, and a local display`,
    "Run the display on the host, which needs Xvfb and AllowStreamLocalForwarding there.",
  );
  const displaySupervisor = cleanup.use(await Supervisor.open(local, signal));
  if (!(await displaySupervisor.hasXvfb(signal)))
    throw noXvfb(remoteHasXvfb ? local.name : `${remote.name} or on ${local.name}`);
  const { display, xauthority } = await startDisplay(displaySupervisor, wish, "forwarded", signal);

  const { cookie } = display;
  const connect = (): ReturnType<Host["openSocket"]> =>
    local.openSocket(socketOf(display.number), "pixels", local.closed);
  const supervisor = cleanup.use(await Supervisor.open(remote, signal, { cookie, connect }));
  const [workplace] = await Promise.all([
    supervisor.begin(wish.sessionId, cookie, signal),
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
  wish: DisplayWish,
  clients: "near" | "forwarded",
  signal: AbortSignal,
): Promise<OwnDisplay> {
  const cookie = randomBytes(16);
  const [workplace, number] = await Promise.all([
    supervisor.begin(wish.sessionId, cookie, signal),
    supervisor.startDisplay(wish.size, clients, signal),
  ]);
  return {
    display: { number, screen: 0, cookie, kind: "own", holder: OWN_HOLDER, isReturn: false },
    workplace,
    xauthority: `${workplace.folder}/Xauthority`,
  };
}
