import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { Cli } from "../rig/cli.ts";
import { startDesktop } from "../rig/desktop.ts";
import type { Display } from "../rig/display.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { colourAt, difference, readPng } from "../rig/pixels.ts";
import { isRunning } from "../rig/processes.ts";
import { locate } from "../rig/programs.ts";
import { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { EventLog } from "../rig/xev.ts";
import { openGedit, plainApp } from "./apps.ts";
import { type Connect, failure, openDesktop, owned, PLACEMENTS, scratch, stale, test } from "./fixtures.ts";

interface Listed {
  id: number;
  title: string;
  focused: boolean;
}
interface App {
  id: number;
  pid: number;
  windows: number[];
}

const list = async (session: Session) => (await session.ok<{ windows: Listed[] }>("windows", "list")).windows;
const start = (session: Session, program: string, ...args: string[]) =>
  session.ok<App>(
    "linux",
    "apps",
    "start",
    "--application",
    locate(program),
    "--app-args",
    JSON.stringify(args),
  );

async function openUnder(
  manager: string,
  connect: Connect,
  ...flags: string[]
): Promise<{ session: Session; display: Display }> {
  const desktop =
    manager === "our own" ? undefined : await owned(startDesktop({ hasManager: manager === "openbox" }));
  const session = await connect(...(desktop?.flags ?? plainApp()), ...flags);
  return { session, display: desktop?.display ?? session.display };
}

test.for(["our own", "openbox", "no"])(
  "windows are listed, focused, moved and closed under %s window manager",
  async (manager, { connect }) => {
    const { session, display } = await openUnder(manager, connect);
    const open = async (title: string) => {
      const program = display.start("xmessage", [
        "-title",
        title,
        "-bw",
        "0",
        "-xrm",
        "*input: true",
        "text",
      ]);
      const window = await display.window(`^${title}$`);
      await display.restingPixels();
      return { ...window, program };
    };
    const [first, second] = [await open("First"), await open("Second")];
    expect((await list(session)).slice(-2)).toMatchObject([
      { id: first.id, title: "First", class: "Xmessage", visible: true, pid: first.program.child.pid },
      { id: second.id, title: "Second" },
    ]);

    expect(await session.act("windows", "focus", "--id", first.id)).toMatchObject({
      window: { id: first.id, focused: true },
    });
    expect((await display.focused()).id).toBe(first.id);
    expect((await list(session)).at(-1)).toMatchObject({ id: first.id, focused: true });

    const { observation } = await session.screenshot("--max-width", 640);
    const place = ["--x", 100, "--y", 50, "--width", 200, "--height", 150, "--observation", observation];
    const { window } = await session.ok<{ window: { box: object } }>(
      "windows",
      "move",
      "--id",
      first.id,
      ...place,
    );
    expect(window.box).toEqual({ x: 201, y: 101, width: 400, height: 300 });
    expect((await display.describe(first.id)).box).toEqual({ x: 201, y: 101, width: 400, height: 300 });

    expect(await session.act("windows", "close", "--id", first.id)).toMatchObject({ closed: true });
    await first.program.outcome;
    expect(
      await session.run("windows", "focus", "--id", first.id, "--observation", await session.observe()),
    ).toMatchObject(failure("not_found", String(first.id), { dispatched: false }));
    expect(await session.run("windows", "close", "--id", second.id)).toMatchObject(
      failure("observation_required"),
    );
  },
);

test("a window that asks to save is not reported as closed, nor as focused behind its dialog", async ({
  connect,
}) => {
  const { session } = await openGedit(connect);
  await session.act("type", "--text", "unsaved");
  const [{ id }] = await list(session);
  expect(await session.act("windows", "close", "--id", id)).toMatchObject({ closed: false });
  expect(
    await session.run("windows", "focus", "--id", id, "--observation", await session.observe()),
  ).toMatchObject(failure("not_delivered", "focus"));
});

test("starting an app takes --allow-exec", async ({ connect }) => {
  const session = await connect(...plainApp());
  expect(await session.run("linux", "apps", "start", "--application", "xterm")).toMatchObject({
    status: 3,
    error: { code: "policy_denied" },
  });
  expect(await session.display.windows("xterm")).toEqual([]);
});

test.for(PLACEMENTS)(
  "a second app is started, listed and stopped, with the display $placement",
  async ({ flags }, { connect }) => {
    const root = await scratch();
    const session = await connect(...plainApp(), ...flags, "--allow-exec", "--linux-file-root", root);
    const editor = await start(session, "gedit", "--standalone", "note.txt");
    expect(editor.windows).toEqual([(await session.display.focused()).id]);
    await session.act("type", "--text", "unsaved");
    expect(await session.ok("linux", "apps", "list")).toMatchObject({
      apps: [
        { id: 1, path: locate("xlogo"), running: true, windows: [expect.any(Number)] },
        { id: editor.id, running: true, windows: editor.windows },
      ],
    });

    expect(await session.run("linux", "apps", "stop", "--id", editor.id)).toMatchObject(
      failure("busy", "save"),
    );
    await session.act(
      "key",
      "--keys",
      "alt+s",
      "--allow-changed",
      "--until",
      JSON.stringify({ condition: "exit", id: editor.id }),
    );
    expect(await readFile(join(root, "note.txt"), "utf8")).toBe("unsaved\n");

    const terminal = await start(session, "xterm");
    expect(await session.ok("linux", "apps", "stop", "--id", terminal.id, "--force")).toMatchObject({
      running: false,
    });
    expect(await isRunning(terminal.pid)).toBe(false);
    expect(await list(session)).toMatchObject([{ title: "xlogo", focused: true }]);
    expect(await session.run("linux", "apps", "start", "--application", "/bin/false")).toMatchObject(
      failure("app_failed", "status 1"),
    );
    expect(await session.status()).toMatchObject({ state: "connected" });
  },
);

test("on someone's desktop, only the apps that we started are ever stopped, even after a cut link", async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const desktop = await openDesktop();
  const theirs = desktop.display.start("xlogo");
  await desktop.display.window("xlogo");
  const session = await connect(...sshd.flags(link.port), ...desktop.flags, "--allow-exec");
  const first = await start(session, "zenity", "--info", "--title", "Ours");
  link.cut();
  await session.screenshot();
  const second = await start(session, "xclock");
  expect(await session.ok("linux", "apps", "list")).toMatchObject({
    apps: [{ windows: first.windows }, { windows: second.windows }],
  });

  await session.ok("linux", "apps", "stop", "--id", first.id);
  expect(await isRunning(first.pid)).toBe(false);
  await session.ok("disconnect");
  expect(await isRunning(second.pid)).toBe(false);
  expect(await isRunning(theirs.child.pid as number)).toBe(true);
});

test("a 4K desktop of two monitors is shown whole, and takes a click on the second", {
  tags: "slow",
}, async ({ connect }) => {
  const desktop = await owned(startDesktop({ size: "3840x2160" }));
  const { display } = desktop;
  await display.run("xrandr", "--setmonitor", "left", "1920/500x2160/500+0+0", "screen");
  await display.run("xrandr", "--setmonitor", "right", "1920/500x2160/500+1920+0", "none");
  const log = join(await scratch(), "events");
  display.start("/bin/sh", EventLog.command(log));
  const { id } = await display.window("^Event Tester$");
  const session = await connect(...desktop.flags);
  await session.act("windows", "move", "--id", id, "--x", 3400, "--y", 1800);

  expect(
    difference(await display.restingPixels(), await readPng((await session.screenshot()).path)),
  ).toBeNull();
  const { observation } = await session.screenshot("--max-width", 1280);
  await session.ok("click", "--x", 1170, "--y", 640, "--observation", observation);
  expect((await new EventLog(display, log).take()).find(({ type }) => type === "ButtonPress")).toMatchObject({
    x: 3511,
    y: 1921,
  });
});

test("a 16-bit desktop of an odd width is shown in its colours, and its changes are seen", async ({
  connect,
}) => {
  const desktop = await owned(startDesktop({ size: "801x601", depth: 16 }));
  const { display } = desktop;
  await display.run("xsetroot", "-solid", "#ff00ff");
  const session = await connect(...desktop.flags);
  const before = await session.screenshot();
  expect(colourAt(await readPng(before.path), 800, 600)).toBe(0xff00ff);

  display.start("xlogo", ["-geometry", "101x101+300+200", "-bg", "#00ff00", "-fg", "#00ff00"]);
  await until(async () => colourAt(await readPng((await session.screenshot()).path), 350, 270) === 0x00ff00);
  expect(
    await session.run("click", "--x", 350, "--y", 270, "--observation", before.observation),
  ).toMatchObject(stale("screen_changed"));
});

test("after a killed broker, attaching to its app's display shows the windows that have opened since", {
  tags: "slow",
}, async ({ connect, sshd }) => {
  const cli = await owned(Cli.create());
  const { display, folder } = await Session.connect(cli, [...sshd.flags(), ...plainApp()]);
  const { pid } = await cli.ok<{ pid: number }>(["broker", "status"]);
  process.kill(pid, "SIGKILL");
  const clock = display.start("xclock");
  await display.window("xclock");

  const rescue = await connect(
    "--display",
    (await readFile(join(folder, "display"), "utf8")).trim(),
    "--xauthority",
    display.xauthority,
  );
  const windows = await list(rescue);
  expect(windows).toMatchObject([{ title: "xlogo" }, { title: "xclock" }]);
  await clock.stop();
  await rescue.act("windows", "close", "--id", windows[0].id);
  await expect.poll(() => existsSync(folder)).toBe(false);
});
