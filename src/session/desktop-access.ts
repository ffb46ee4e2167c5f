// Which desktop to attach to, and with what cookie.
import { socketOf } from "../desktop/x11/x11-desktop.ts";
import { findCookie } from "../desktop/x11/xauthority.ts";
import { xwaylandRefusal } from "../desktop/x11/xwayland.ts";
import type { Host } from "../host/host.ts";
import { bytesOf, pathWord, type Shell, withShell } from "../host/shell.ts";
import { RdpError } from "../protocol/errors.ts";
import { type KeptDisplay, listKept } from "./application/kept.ts";
import { type Credentials, findDesktops, type Sighting, whyClosed } from "./desktops.ts";

const MAX_AUTHORITY_BYTES = 64 * 1024;

/** Every display of the account: desktops, and apart from them those that rdp-cli has started. */
export async function findTargets(
  host: Host,
  shell: Shell,
  signal: AbortSignal,
): Promise<{ desktops: Sighting[]; kept: KeptDisplay[] }> {
  const listing = listKept(shell, signal);
  const isDesktop = async (display: number): Promise<boolean> =>
    !(await listing).some(({ number }) => number === display);
  const [kept, desktops] = await Promise.all([listing, findDesktops(host, shell, isDesktop, signal)]);
  return { desktops, kept };
}

/** The one desktop that the account can use. It never guesses between two. */
export async function chooseDesktop(
  host: Host,
  shell: Shell,
  signal: AbortSignal,
): Promise<Credentials & { number: number }> {
  const { desktops } = await findTargets(host, shell, signal);
  const open = desktops.flatMap((each) => (each.state === "closed" ? [] : [each]));
  const usable = open.filter(({ state }) => state === "usable");
  const [first] = open;
  if (first && usable.length === 0) throw xwaylandRefusal(first.number);
  // Beside a Wayland desktop, some other X display is unlikely to be the one that is meant.
  if (first && open.length === 1) return first;
  if (first) {
    const displays = open.map(({ number }) => `:${number}`);
    throw new RdpError(
      "ambiguous",
      `This account has several displays on ${host.name}: ${displays.join(", ")}.`,
      "Choose one with --display; `rdp-cli linux targets` describes them.",
      { displays },
    );
  }
  throw new RdpError(
    "display_unavailable",
    `This account can use no X11 desktop on ${host.name}.${whyClosed(desktops)}`,
    "Log in there first, give --display and --xauthority, or run an app with --mode application.",
  );
}

export async function searchCredentials(
  host: Host,
  display: number,
  signal: AbortSignal,
): Promise<Credentials | undefined> {
  const [seen] = await withShell(host, signal, (shell) =>
    findDesktops(host, shell, (number) => number === display, signal),
  );
  return seen?.state === "closed" ? undefined : seen;
}

/** The display's cookie in the file that is named, or else in the login's own. */
export async function readCredentials(
  shell: Shell,
  display: number,
  named: string | undefined,
  hostName: string,
  signal: AbortSignal,
): Promise<Credentials> {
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
      "`rdp-cli linux targets` lists the displays.",
    );
  }
  if (bytes !== undefined) return { cookie: findCookie(bytesOf(bytes), display, machine), xauthority: file };
  // Many desktops let their own user in without a cookie.
  if (!named) return {};
  throw new RdpError(
    "display_unauthorized",
    `The authority file ${named} on ${hostName} is missing or cannot be read.`,
    "Pass the file that the desktop itself uses (its $XAUTHORITY) as --xauthority, or leave that out.",
  );
}
