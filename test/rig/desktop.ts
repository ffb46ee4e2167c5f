import { randomBytes } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Display } from "./display.ts";
import { killIfRunning, processesUsing, socketFiles } from "./processes.ts";
import { locate, makeScratch, output, removeScratch, start } from "./programs.ts";
import { until } from "./until.ts";

export interface Desktop {
  display: Display;
  /** The HOME of programs started through `display`. */
  home: string;
  /** The `connect` flags that attach to it. */
  flags: string[];
  stop(): Promise<void>;
}

/** Writes an authority file with a new random cookie for a display such as ":5". */
export async function writeCookie(path: string, name: string, cookie = randomBytes(16).toString("hex")) {
  await writeFile(path, "", { mode: 0o600 });
  await output("xauth", ["-f", path, "source", "-"], { input: `add ${name} . ${cookie}\n` });
}

/** Someone's running desktop: Xvfb behind a cookie, under openbox. */
export async function startDesktop({
  size = "1280x800",
  depth = 24,
  hasManager = true,
} = {}): Promise<Desktop> {
  const home = await makeScratch("desktop");
  const xauthority = join(home, "cookie");
  const cookie = randomBytes(16).toString("hex");
  // The server ignores the display number in its file, and picks its own only once it runs.
  await writeCookie(join(home, "server-cookie"), ":0", cookie);
  const server = start(locate("Xvfb"), [
    ...["-displayfd", "1", "-auth", join(home, "server-cookie")],
    ...["-screen", "0", `${size}x${depth}`, "-nolisten", "tcp", "-noreset"],
  ]);
  await until(() => server.printed().stdout.endsWith("\n") || server.child.exitCode !== null);
  if (server.child.exitCode !== null) throw new Error(`Xvfb did not start: ${server.printed().stderr}`);
  const name = `:${server.printed().stdout.trim()}`;
  await writeCookie(xauthority, name, cookie);

  const display = new Display(name, xauthority, {
    HOME: home,
    TMPDIR: home,
    // Otherwise GTK launches a bus of its own that outlives the app.
    DBUS_SESSION_BUS_ADDRESS: "disabled:",
    NO_AT_BRIDGE: "1",
    GSETTINGS_BACKEND: "memory",
  });
  // openbox announces itself before it can manage windows; its start-up command runs after.
  const openbox = hasManager
    ? start(locate("openbox"), ["--startup", "echo ready"], { env: display.env })
    : undefined;
  await until(() => !openbox || openbox.printed().stdout.includes("ready"));

  return {
    display,
    home,
    flags: ["--mode", "desktop", "--display", name, "--xauthority", xauthority],
    async stop() {
      const sockets = await socketFiles(await processesUsing(home));
      await display.stopClients();
      await openbox?.stop();
      await server.stop();
      // LibreOffice leaves a process that outlives its display, and a socket in /tmp.
      for (const { pid } of await processesUsing(home)) killIfRunning(pid);
      for (const path of sockets) if (path.includes("OSL_PIPE")) await rm(path, { force: true });
      await removeScratch(home);
    },
  };
}
