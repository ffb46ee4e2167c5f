import { RdpError } from "../../protocol/errors.ts";
import { ifGone, type XConnection } from "./connection.ts";

export const XWAYLAND_HINT =
  "A Wayland desktop is reached through its VNC or RDP server: --protocol vnc or rdp, with --via for this host. To work in one app, use --mode application.";

/** From version 23 on Xwayland has an extension of its name. Before that, its outputs are named for it. */
export async function isXwayland(x: XConnection): Promise<boolean> {
  const [{ present }, randr] = await Promise.all([
    x.query("QueryExtension", "XWAYLAND"),
    x.extension("randr").catch(() => undefined),
  ]);
  if (present || !randr) return Boolean(present);
  const resources = await x
    .reply<{ outputs: number[] }>((done) => randr.GetScreenResourcesCurrent(x.root, done))
    .catch(ifGone);
  const [output] = resources?.outputs ?? [];
  if (output === undefined) return false;
  const info = await x.reply<{ name: string }>((done) => randr.GetOutputInfo(output, 0, done)).catch(ifGone);
  return info?.name.startsWith("XWAYLAND") ?? false;
}

export async function refuseXwayland(x: XConnection, display: number): Promise<void> {
  if (await isXwayland(x)) throw xwaylandRefusal(display);
}

export function xwaylandRefusal(display: number): RdpError {
  return new RdpError(
    "unsupported",
    `Display :${display} is Xwayland. The desktop runs on Wayland, and X11 would see a black screen.`,
    XWAYLAND_HINT,
    { reason: "xwayland" },
  );
}
