import type { Host } from "../../host/host.ts";
import { type Answers, withShell } from "../../host/shell.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Caller } from "../../protocol/messages.ts";
import type { Checklist } from "./checklist.ts";
import { checkDisplays } from "./displays.ts";

const SURVEY = `
say system "$(uname -s)"
say home "$HOME"
[ -r /proc/$$/stat ] && say proc yes
if [ -d "$HOME/.rdp-cli" ]; then [ -w "$HOME/.rdp-cli" ]; else [ -w "$HOME" ]; fi && say writable yes
command -v dbus-daemon >/dev/null && say bus yes
rdp_lacking=
for rdp_tool in awk cat chmod find grep ln ls mkdir mkfifo mktemp od readlink rm sed sleep tail tr xargs; do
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
    found = await withShell(host, signal, (shell) => shell.run(SURVEY, signal));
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
  await checkDisplays(list, host, caller, signal);
}
