import { Cleanup } from "../../async/cleanup.ts";
import { socketOf } from "../../desktop/x11/x11-desktop.ts";
import type { Host } from "../../host/host.ts";
import { LocalHost } from "../../host/local/local-host.ts";
import type { Answers } from "../../host/shell.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Caller } from "../../protocol/messages.ts";
import { noXvfb, placeBesideApp, placeLocally } from "../../session/application/placement.ts";
import { Supervisor } from "../../session/application/supervisor.ts";
import type { Checklist } from "./checklist.ts";

const TRIAL = { sessionId: "doctor", size: { width: 100, height: 100 } };
const SURVEY = `
say system "$(uname -s)"
say home "$HOME"
[ -r /proc/$$/stat ] && say proc yes
if [ -d "$HOME/.rdp-cli" ]; then [ -w "$HOME/.rdp-cli" ]; else [ -w "$HOME" ]; fi && say writable yes
command -v dbus-daemon >/dev/null && say bus yes
rdp_lacking=
for rdp_tool in awk cat chmod find grep ln ls mkdir mkfifo mktemp readlink rm sleep tail xargs; do
  command -v $rdp_tool >/dev/null || rdp_lacking="$rdp_lacking $rdp_tool"
done
say lacking "$rdp_lacking"`;

/** Tries what a session needs of a host that has been logged in to, and leaves nothing there. */
export async function checkHost(
  list: Checklist,
  host: Host,
  caller: Caller,
  signal: AbortSignal,
): Promise<void> {
  let found: Answers = {};
  const hasShell = await list.run("shell", "failed", async () => {
    const shell = await host.openShell(signal);
    found = await shell.run(SURVEY, signal).finally(() => shell.close());
    if (!found.proc)
      throw new RdpError(
        "unsupported",
        `The host (${found.system}) has no Linux /proc.`,
        "Use a Linux host.",
      );
    if (found.lacking)
      throw new RdpError(
        "unsupported",
        `The login's PATH lacks${found.lacking}.`,
        "Install them, or correct PATH.",
      );
    return `/bin/sh runs, on ${found.system}.`;
  });
  if (!hasShell) return;

  if (found.writable) list.ok("home", `The default file root can be made in ${found.home}.`);
  else {
    const message = `The default file root cannot be made, since ${found.home} cannot be written to.`;
    list.note("home", "warning", { message, hint: "Name a folder with --linux-file-root." });
  }
  if (found.bus) list.ok("bus", "dbus-daemon is there.");
  else {
    const message = "There is no dbus-daemon, which some apps need, as does reading their controls.";
    list.note("bus", "warning", { message, hint: "Install it (Debian and Ubuntu call the package dbus)." });
  }
  await list.run("files", "warning", async () => {
    (await host.openFiles(signal)).close();
    return "Files can be reached.";
  });
  await checkOwnDisplay(list, host, caller, signal);
}

/** Starts a display where `--display-host auto` would. */
async function checkOwnDisplay(
  list: Checklist,
  host: Host,
  caller: Caller,
  signal: AbortSignal,
): Promise<void> {
  const isLocal = host instanceof LocalHost;
  let remoteHasXvfb = false;
  const isBeside = await list.run("xvfb", isLocal ? "failed" : "warning", () =>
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
  await list.run("x11_forwarding", "failed", () =>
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

async function undone<T>(job: (cleanup: Cleanup) => Promise<T>): Promise<T> {
  return Cleanup.onFailure(async (cleanup) => {
    const result = await job(cleanup);
    await cleanup.close();
    return result;
  });
}
