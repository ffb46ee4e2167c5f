import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startDesktop } from "./desktop.ts";
import { startDoorway } from "./doorway.ts";
import { listensOn } from "./rdp.ts";
import type { Stage } from "./stage.ts";
import { startUnpacked } from "./unpacked.ts";
import { vncFlags } from "./vnc.ts";

const INNER_PORT = 5900;
const PASSWORD = "open-ses";

/** How KDE writes a password into a file of settings. */
const obscured = (text: string) =>
  String.fromCharCode(...Array.from(text, (character) => 0x1001f - character.charCodeAt(0)));

/** KDE's server with unattended access, sharing an X11 desktop. On Wayland it would need KWin and a person's consent. */
export async function startKrfb(): Promise<Stage> {
  const desktop = await startDesktop();
  const { display, home } = desktop;
  const doorway = await startDoorway(join(home, "door"), INNER_PORT);
  const settings = [
    ...["[FrameBuffer]", "preferredFrameBufferPlugin=xcb", "[TCP]", "publishService=false"],
    ...["[Security]", "noWallet=true", "allowUnattendedAccess=true"],
    ...[`desktopPassword=${obscured("attended")}`, `unattendedPassword=${obscured(PASSWORD)}`],
  ];
  await mkdir(join(home, ".config"), { recursive: true });
  await writeFile(join(home, ".config/krfbrc"), settings.join("\n"));
  const server = startUnpacked("krfb", `${doorway.script}\nexec dbus-run-session krfb --nodialog`, {
    hasOwnNetwork: true,
    env: { ...display.env, HOME: home, XDG_SESSION_TYPE: "x11" },
  });
  const stop = async () => {
    await server.stop();
    doorway.stop();
    await desktop.stop();
  };
  await listensOn(INNER_PORT, server).catch(async (cause) => {
    await stop();
    throw new Error(server.printed().stderr, { cause });
  });
  return {
    password: PASSWORD,
    flags: [...vncFlags(doorway.port), "--password-stdin"],
    env: display.env,
    pixels: () => display.pixels(),
    stop,
  };
}
