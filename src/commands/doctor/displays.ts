import { Cleanup } from "../../async/cleanup.ts";
import { socketOf } from "../../desktop/x11/x11-desktop.ts";
import { xwaylandRefusal } from "../../desktop/x11/xwayland.ts";
import type { Host } from "../../host/host.ts";
import { LocalHost } from "../../host/local/local-host.ts";
import { withShell } from "../../host/shell.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Caller } from "../../protocol/messages.ts";
import { noXvfb, placeBesideApp, placeLocally } from "../../session/application/placement.ts";
import { Supervisor } from "../../session/application/supervisor.ts";
import { findTargets } from "../../session/desktop-access.ts";
import { whyClosed } from "../../session/desktops.ts";
import type { Checklist } from "./checklist.ts";

const TRIAL = { sessionId: "doctor", size: { width: 100, height: 100 } };

/** Looks for a desktop, and starts a display where `--display-host auto` would. A session needs one of them. */
export async function checkDisplays(
  list: Checklist,
  host: Host,
  caller: Caller,
  signal: AbortSignal,
): Promise<void> {
  const hasDesktop = await list.run("desktops", "warning", () => describeDesktops(host, signal));
  const lastResort = hasDesktop ? "warning" : "failed";
  const isLocal = host instanceof LocalHost;
  let remoteHasXvfb = false;
  const isBeside = await list.run("xvfb", isLocal ? lastResort : "warning", () =>
    undone(async (cleanup) => {
      const supervisor = cleanup.use(await Supervisor.open(host, signal));
      remoteHasXvfb = await supervisor.hasXvfb(signal);
      if (!remoteHasXvfb) throw noXvfb(host.name);
      const { display } = await placeBesideApp(supervisor, TRIAL, signal);
      (await host.openSocket(socketOf(display.number), "messages", signal)).destroy();
      return "Xvfb starts and its socket can be reached, so an app outlives a lost link.";
    }),
  );
  if (isBeside || isLocal) return;
  await list.run("x11_forwarding", lastResort, () =>
    undone(async (cleanup) => {
      await placeLocally(
        { local: new LocalHost(caller), remote: host, remoteHasXvfb },
        TRIAL,
        cleanup,
        signal,
      );
      return "X11 is forwarded to an Xvfb on this machine, which is slower, and ends the app with the link.";
    }),
  );
}

async function describeDesktops(host: Host, signal: AbortSignal): Promise<string> {
  const { desktops } = await withShell(host, signal, (shell) => findTargets(host, shell, signal));
  const usable = desktops.filter(({ state }) => state === "usable").map(({ number }) => `:${number}`);
  if (usable.length > 0) return `--mode desktop can attach to ${usable.join(", ")}.`;
  const xwayland = desktops.find(({ state }) => state === "xwayland");
  if (xwayland) throw xwaylandRefusal(xwayland.number);
  throw new RdpError(
    "display_unavailable",
    `This account can use no X11 desktop there.${whyClosed(desktops)}`,
    "Only --mode desktop needs one. For that, log in on the host's screen first.",
  );
}

async function undone<T>(job: (cleanup: Cleanup) => Promise<T>): Promise<T> {
  return Cleanup.onFailure(async (cleanup) => {
    const result = await job(cleanup);
    await cleanup.close();
    return result;
  });
}
