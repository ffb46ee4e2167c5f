import { statSync } from "node:fs";
import { mkdir, readFile, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { Display } from "../rig/display.ts";
import { colourAt, crop, difference, readPng } from "../rig/pixels.ts";
import { processesUsing, tcpListeners } from "../rig/processes.ts";
import { locate, output } from "../rig/programs.ts";
import { pathWithout } from "../rig/search-path.ts";
import { application } from "../rig/session.ts";
import { startSshd } from "../rig/sshd.ts";
import { openGedit, plainApp, script } from "./apps.ts";
import { AWKWARD, failure, openDesktop, owned, PLACEMENTS, scratch, test } from "./fixtures.ts";

test.for(PLACEMENTS)(
  "the display $placement needs its cookie and has no TCP port",
  async ({ flags }, { connect }) => {
    const { display, folder } = await connect(...plainApp(), ...flags);
    await expect(new Display(display.name, "/dev/null").run("xdpyinfo")).rejects.toThrow(
      /Authorization required/,
    );
    expect(statSync(folder).mode & 0o077).toBe(0);

    const processes = await processesUsing(folder);
    expect(processes.map(({ command }) => command)).toContainEqual(expect.stringContaining("Xvfb"));
    for (const { pid, command } of processes) expect(await tcpListeners(pid), command).toEqual([]);

    const cookie = (await readFile(display.xauthority)).subarray(-16).toString("hex");
    expect(processes.filter(({ command }) => command.includes(cookie))).toEqual([]);
  },
);

test("the display has the size asked for, never blanks and does not repeat keys", async ({ connect }) => {
  const { display, connected } = await connect(...plainApp(), "--size", "1001x603");
  expect(connected).toMatchObject({ width: 1001, height: 603 });
  expect(await display.pixels()).toMatchObject({ width: 1001, height: 603 });
  const settings = await display.run("xset", "q");
  expect(settings).toMatch(/timeout: +0 /);
  expect(settings).not.toContain("DPMS is Enabled");
  expect(settings).toMatch(/auto repeat: +off/);
});

test("the caret does not blink", async ({ connect }) => {
  const { session } = await openGedit(connect);
  await session.act("type", "--text", "a");
  // Not the status bar, whose messages come and go.
  const text = { x: 0, y: 50, width: 400, height: 100 };
  const resting = crop(await session.display.restingPixels(400), text);
  const wholeBlinkEnds = performance.now() + 1500;
  while (performance.now() < wholeBlinkEnds) {
    expect(difference(resting, crop(await session.display.pixels(), text))).toBeNull();
  }
});

test.for(PLACEMENTS)(
  "the app's path, arguments, variables and folder arrive literally, with the display $placement",
  async ({ flags }, { connect }) => {
    const folder = await scratch();
    const [root, shell, report] = [
      join(folder, AWKWARD),
      join(folder, `sh ${AWKWARD}`),
      join(folder, "report"),
    ];
    await mkdir(root);
    await symlink("/bin/sh", shell);
    const args = [AWKWARD, "", "-n", "trailing newline\n"];
    const session = await connect(
      ...application(
        shell,
        "-c",
        'printf "%s\\0" "$(pwd -P)" "$NOTE" "$@" > "$0"; exec xlogo',
        report,
        ...args,
      ),
      ...["--app-env", JSON.stringify({ NOTE: AWKWARD }), "--linux-file-root", root, ...flags],
    );
    expect((await readFile(report, "utf8")).split("\0")).toEqual([root, AWKWARD, ...args, ""]);
    expect(session.connected.file_root).toBe(root);
  },
);

test("the app uses our display and bus, whatever the login's environment names", async ({ connect }) => {
  const [theirs, folder] = [await openDesktop(), await scratch()];
  const env = {
    DISPLAY: theirs.display.name,
    XAUTHORITY: theirs.display.xauthority,
    WAYLAND_DISPLAY: join(folder, "wayland-0"),
    GDK_BACKEND: "wayland",
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${folder}/bus`,
  };
  const sshd = await owned(startSshd({ env }));
  const busCall =
    "dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId";
  const app = script(`${busCall} > "$1/id"; env > "$1/env"; exec zenity --info --title Ours`, folder);
  const session = await connect(...sshd.flags(), ...app);

  expect(await session.display.windows("^Ours$")).toHaveLength(1);
  expect(await theirs.display.windows("^Ours$")).toEqual([]);
  expect(await readFile(join(folder, "id"), "utf8")).toContain("method return");
  expect(await readFile(join(folder, "env"), "utf8")).not.toContain(env.WAYLAND_DISPLAY);
});

test("two sessions of a single-instance app each get their own window", async ({ connect }) => {
  const gedit = application(locate("gedit"));
  const sessions = [await connect(...gedit), await connect(...gedit)];
  for (const { display } of sessions) expect(await display.windows("Untitled Document")).toHaveLength(1);
});

test("the display is put here when the host has no Xvfb", async ({ connect }) => {
  const sshd = await owned(startSshd({ env: { PATH: await pathWithout(await scratch(), "Xvfb") } }));
  const session = await connect(...sshd.flags(), ...plainApp());
  expect(session.connected).toMatchObject({ display_host: "local", survives_link_loss: false });
  expect(await session.display.windows("xlogo")).toHaveLength(1);
});

test("a login that prints a greeting does not confuse it", async ({ connect }) => {
  const greeting = 'echo Welcome; printf "no newline"; echo warning >&2; eval "$SSH_ORIGINAL_COMMAND"';
  const sshd = await owned(startSshd({ config: [`ForceCommand ${greeting}`] }));
  expect(String(await output("ssh", [...sshd.sshArgs(), "true"]))).toContain("Welcome");
  const session = await connect(...sshd.flags(), ...plainApp());
  expect(await session.display.windows("xlogo")).toHaveLength(1);
});

test("a launcher that forks and exits gives a live session once the window comes", async ({ connect }) => {
  const session = await connect(...script("(sleep 0.5; exec xlogo) & exit 0"));
  expect(await session.display.windows("xlogo")).toHaveLength(1);
  expect(await session.status()).toMatchObject({ state: "connected" });
});

test("an app that needs GLX is rendered in software", async ({ connect }) => {
  const session = await connect(...application(locate("glxgears")), "--size", "320x240");
  const showsRedGear = async () => {
    const pixels = await readPng((await session.screenshot()).path);
    const row = Array.from({ length: pixels.width }, (_, x) => colourAt(pixels, x, 160));
    return row.some((colour) => colour >> 16 > 100 && (colour & 0xff) < 20);
  };
  await expect.poll(showsRedGear).toBe(true);
});

test("a session has ended when its app has, and then answers only status and disconnect", async ({
  connect,
}) => {
  const session = await connect(...application(locate("zenity"), "--question"));
  expect((await session.status()).app).toMatchObject({
    path: locate("zenity"),
    running: true,
    exit_status: null,
  });
  await session.act("key", "--keys", "Escape");

  await expect
    .poll(() => session.status())
    .toMatchObject({ state: "ended", app: { running: false, exit_status: 1 } });
  expect(await session.run("screenshot", "--out", "late.png")).toMatchObject(failure("disconnected"));
  await session.ok("disconnect");
});
