import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startDoorway } from "./doorway.ts";
import { makeScratch, output, removeScratch } from "./programs.ts";
import { access, listensOn, RDP_PASSWORD, RDP_USER, type RdpStage } from "./rdp.ts";
import { startUnpacked } from "./unpacked.ts";
import { until } from "./until.ts";
import { makeCertificate } from "./vnc.ts";

const CAMERA = fileURLToPath(new URL("../apps/mutter-camera.py", import.meta.url));
const SIZE = { width: 1366, height: 768 };
const INNER_PORT = 3389;

/** GNOME Remote Desktop, sharing a headless Mutter without Xwayland. */
export async function startGnome(): Promise<RdpStage> {
  const folder = await makeScratch("gnome");
  const at = (name: string) => join(folder, name);
  const [certificate, doorway] = [await makeCertificate(folder), await startDoorway(at("door"), INNER_PORT)];
  await output("mkfifo", [at("shutter")]);
  const script = `${doorway.script}
    mkdir schemas; glib-compile-schemas --targetdir schemas /usr/share/glib-2.0/schemas
    dbus-daemon --session --address="$DBUS_SESSION_BUS_ADDRESS" --fork
    printf keyring | gnome-keyring-daemon --unlock --components=secrets
    pipewire &
    until [ -S pipewire-0 ]; do sleep 0.1; done
    mkdir -p /run/systemd/seats /run/systemd/sessions /run/systemd/users # WirePlumber ends without them.
    wireplumber &
    mutter --headless --wayland --no-x11 --wayland-display wayland-1 --virtual-monitor ${SIZE.width}x${SIZE.height} &
    gdbus wait --session org.gnome.Mutter.RemoteDesktop
    grdctl rdp set-tls-cert cert.pem; grdctl rdp set-tls-key key.pem
    grdctl rdp set-credentials ${RDP_USER} "$PASSWORD"
    grdctl rdp disable-view-only
    gsettings set org.gnome.desktop.remote-desktop.rdp enable true
    /usr/libexec/gnome-remote-desktop-daemon --rdp-port ${INNER_PORT} &
    while read -r _ <shutter; do /usr/bin/python3 '${CAMERA}' draft; mv draft pixels; done`.replaceAll(
    /(cert|key)\.pem/g,
    '"$HOME/$&"',
  );
  const server = startUnpacked("gnome", script, {
    hasOwnNetwork: true,
    env: {
      ...{ HOME: folder, XDG_RUNTIME_DIR: folder, PASSWORD: RDP_PASSWORD },
      ...{ GSETTINGS_BACKEND: "keyfile", GSETTINGS_SCHEMA_DIR: at("schemas") },
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${at("bus")}`,
    },
  });
  const stop = async () => {
    await server.stop();
    doorway.stop();
    await removeScratch(folder);
  };
  await listensOn(INNER_PORT, server).catch(async (cause) => {
    await stop();
    throw new Error(server.printed().stderr, { cause });
  });
  return {
    ...access(doorway.port, certificate, RDP_PASSWORD, "us"),
    env: { XDG_RUNTIME_DIR: folder, WAYLAND_DISPLAY: "wayland-1", GDK_BACKEND: "wayland" },
    async pixels() {
      await rm(at("pixels"), { force: true });
      await writeFile(at("shutter"), "\n");
      const padded = await until(() => readFile(at("pixels")));
      const stride = padded.length / SIZE.height;
      const rows = Array.from({ length: SIZE.height }, (_, y) =>
        padded.subarray(y * stride, y * stride + SIZE.width * 3),
      );
      return { ...SIZE, rgb: Buffer.concat(rows) };
    },
    stop,
  };
}
