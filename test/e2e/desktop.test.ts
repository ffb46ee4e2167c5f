import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Display } from "../rig/display.ts";
import { difference, readPng } from "../rig/pixels.ts";
import { processesUsing } from "../rig/processes.ts";
import { startXtermOn } from "./apps.ts";
import { AWKWARD, openDesktop, scratch, test } from "./fixtures.ts";

const ROUTES = [
  { route: "over SSH", flags: [] },
  { route: "without SSH", flags: ["--local"] },
];

async function arrangement(display: Display) {
  return {
    windows: await display.run("xwininfo", "-root", "-tree"),
    rootProperties: await display.run("xprop", "-root"),
    keymap: await display.run("xmodmap", "-pke"),
    settings: await display.run("xset", "q"),
    held: await display.held(),
  };
}

test.for(ROUTES)(
  "sees and types into a running desktop $route, and leaves it as it was",
  async ({ flags }, { connect }) => {
    const desktop = await openDesktop();
    const { display } = desktop;
    const { received } = await startXtermOn(desktop);
    const screen = await display.restingPixels();
    const before = await arrangement(display);

    const session = await connect(...desktop.flags, ...flags);
    expect(session.connected).toMatchObject({ mode: "desktop", width: 1280, height: 800 });
    expect(await session.status()).toMatchObject({ state: "connected", app: null });
    expect(difference(await readPng((await session.screenshot()).path), screen)).toBeNull();
    await session.act("type", "--text", "Héllo, 世界");
    await expect.poll(received).toBe("Héllo, 世界");
    await session.act("mouse", "down", "--x", 640, "--y", 400);
    await session.ok("disconnect");

    await expect.poll(() => arrangement(display)).toEqual(before);
  },
);

test("starts nothing on the desktop's host but its own shell", async ({ connect, sshd }) => {
  const session = await connect(...(await openDesktop()).flags);
  const running = async () => (await processesUsing(sshd.home)).map(({ command }) => command);
  expect((await running()).filter((command) => command !== "/bin/sh")).toEqual([]);
  await session.ok("disconnect");
  await expect.poll(running).toEqual([]);
});

test("leaves new windows and the focus to the desktop's own window manager", async ({ connect }) => {
  const desktop = await openDesktop();
  const { display } = desktop;
  const session = await connect(...desktop.flags);
  display.start("xlogo", ["-title", "Left", "-geometry", "200x150+50+50"]);
  const { box } = await display.window("Left");
  expect(box).toMatchObject({ width: 200, height: 150 });
  await startXtermOn(desktop);

  await session.act("click", "--x", box.x + 10, "--y", box.y + 10);
  await expect
    .poll(async () => (await display.run("xdotool", "getactivewindow", "getwindowname")).trim())
    .toBe("Left");
});

test("reads a cookie file with an awkward name", async ({ connect }) => {
  const { display } = await openDesktop();
  const cookie = join(await scratch(), AWKWARD);
  await copyFile(display.xauthority, cookie);
  const session = await connect(
    "--mode",
    "desktop",
    "--display",
    `${display.name}.0`,
    "--xauthority",
    cookie,
  );
  expect(await session.screenshot()).toMatchObject({ width: 1280, height: 800 });
});
