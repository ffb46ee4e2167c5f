import type { Display } from "../../../test/rig/display.ts";
import { start } from "../../../test/rig/programs.ts";
import { freePort } from "../../../test/rig/sshd.ts";
import { until } from "../../../test/rig/until.ts";
import type { Stage } from "../stage.ts";

export interface Served {
  url: string;
  /** The process that reads the screen. */
  pid: number;
}

/** x11vnc on the display itself, behind websockify, and the lighter of noVNC's two pages. */
export async function startNoVnc(stage: Stage, display: Display, flags: string[] = []): Promise<Served> {
  const [vncPort, webPort] = [await freePort(), await freePort()];
  const loopback = ["-listen", "127.0.0.1", "-no6", "-rfbportv6", "-1", "-rfbport", `${vncPort}`];
  const env = { ...display.env, X11VNC_AVOID_WINDOWS: "never" };
  const server = stage.own(
    start("x11vnc", [...loopback, "-forever", "-shared", "-nopw", "-quiet", ...flags], { env }),
  );
  stage.own(
    start("websockify", ["--web", "/usr/share/novnc", `127.0.0.1:${webPort}`, `127.0.0.1:${vncPort}`]),
  );
  const url = `http://127.0.0.1:${webPort}/vnc_lite.html`;
  await until(async () => server.printed().stdout.includes("PORT=") && (await fetch(url)).text());
  return { url, pid: Number(server.child.pid) };
}
