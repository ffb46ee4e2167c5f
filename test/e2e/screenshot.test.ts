import { existsSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { expect } from "vitest";
import { startLink, WAN } from "../rig/link.ts";
import { colourAt, crop, difference, readPng } from "../rig/pixels.ts";
import { locate } from "../rig/programs.ts";
import { application, type Screenshot, type Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { openChromium, openGedit, plainApp } from "./apps.ts";
import { AWKWARD, failure, openDesktop, owned, scratch, test } from "./fixtures.ts";

const shot = async (session: Session, ...flags: string[]) =>
  readPng((await session.screenshot(...flags)).path);

/** Takes a screenshot while the screen holds still, and expects exactly the server's pixels. */
async function expectExactScreenshot(session: Session) {
  const { ours, truth } = await until(async () => {
    const truth = await session.display.restingPixels();
    const ours = await shot(session);
    return !difference(truth, await session.display.pixels()) && { ours, truth };
  });
  expect(difference(ours, truth)).toBeNull();
  return ours;
}

const ROUTES = [
  { route: "loopback", shape: undefined },
  { route: "a slow link", shape: WAN },
];

test.for(ROUTES)(
  "matches the server through typing, scrolling and a menu, over $route",
  async ({ shape }, { connect, sshd }) => {
    const port = shape ? (await owned(startLink(sshd.port, shape))).port : sshd.port;
    const { session } = await openGedit(connect, ...sshd.flags(port));
    const { display } = session;
    await display.setClipboard(
      Array.from({ length: 200 }, (_, line) => `${line} lorem ipsum `.repeat(9)).join("\n"),
    );
    let previous = await expectExactScreenshot(session);

    for (const input of [
      "key ctrl+v",
      "type word",
      "key Page_Up",
      "mousemove 500 300 click 3",
      "key Escape",
    ]) {
      await display.run("xdotool", ...input.split(" "));
      await until(async () => difference(previous, await display.pixels()));
      previous = await expectExactScreenshot(session);
    }
  },
);

test.for(ROUTES)(
  "is never older than its request, over $route",
  { tags: "slow" },
  async ({ shape }, { connect, sshd }) => {
    const port = shape ? (await owned(startLink(sshd.port, shape))).port : sshd.port;
    const { display, flags } = await openDesktop();
    const session = await connect(...sshd.flags(port), ...flags);
    for (let colour = 0x102030; colour < 0x102030 + 8; colour++) {
      await display.run("xsetroot", "-solid", `#${colour.toString(16)}`);
      const { path } = await session.screenshot("--region", "1270,790,10,10");
      expect(colourAt(await readPng(path), 9, 9)).toBe(colour);
    }
    expect(difference(await shot(session), await display.pixels())).toBeNull();
  },
);

test.for(ROUTES)(
  "follows windows that move, overlap and close on a screen of an odd size, over $route",
  async ({ shape }, { connect, sshd }) => {
    const port = shape ? (await owned(startLink(sshd.port, shape))).port : sshd.port;
    const session = await connect(...sshd.flags(port), ...plainApp(), "--size", "1001x603");
    const { display } = session;
    await expectExactScreenshot(session);
    const terminal = display.start("xterm", ["-T", "Above", "-bg", "#c08040", "-e", "cat"]);
    const { id } = await display.window("Above");
    await expectExactScreenshot(session);
    await display.run(
      "xdotool",
      "windowsize",
      String(id),
      "333",
      "211",
      "windowmove",
      String(id),
      "700",
      "450",
    );
    await expectExactScreenshot(session);
    await terminal.stop();
    await expectExactScreenshot(session);
  },
);

test("shows an open drop-down and a tooltip", { tags: "slow" }, async ({ connect }) => {
  const { session } = await openChromium(
    connect,
    `<body onload="report('loaded')" style="margin:0">
      <select style="position:fixed;left:0;width:50vw;height:50vh">
        <option>One<option style="background:#ff00aa">Two<option>Three
      </select>
      <div title="A tooltip" style="position:fixed;right:0;width:50vw;height:100vh"></div>`,
  );
  const plain = await expectExactScreenshot(session);
  const rightHalf = { x: 700, y: 250, width: 500, height: 500 };
  await session.act("move", "--x", 890, "--y", 390);
  await session.act("move", "--x", 900, "--y", 400);
  await expect
    .poll(async () => difference(crop(plain, rightHalf), crop(await shot(session), rightHalf)))
    .not.toBeNull();

  const pink = Buffer.from([0xff, 0x00, 0xaa]);
  expect(plain.rgb.includes(pink)).toBe(false);
  await session.act("click", "--x", 300, "--y", 300);
  await expect.poll(async () => (await shot(session)).rgb.includes(pink)).toBe(true);
  await expectExactScreenshot(session);
});

test("--region gives exactly that part of the screen", async ({ connect }) => {
  const session = await connect(...plainApp());
  const truth = await session.display.restingPixels();
  const region = { x: 333, y: 101, width: 617, height: 455 };
  const reply = await session.screenshot("--region", "333,101,617,455");
  expect(reply).toMatchObject({ width: 617, height: 455, region, scale: 1 });
  expect(difference(await readPng(reply.path), crop(truth, region))).toBeNull();
});

test("--max-width scales down in proportion, and never up", async ({ connect }) => {
  const session = await connect(...application(locate("xlogo"), "-bg", "#204060", "-fg", "#e0a010"));
  const truth = await session.display.restingPixels();
  const reply = await session.screenshot("--max-width", 640);
  expect(reply).toMatchObject({
    width: 640,
    height: 400,
    scale: 0.5,
    region: { x: 0, y: 0, width: 1280, height: 800 },
  });
  const half = await readPng(reply.path);
  expect([colourAt(half, 10, 10), colourAt(half, 180, 20)]).toEqual([
    colourAt(truth, 20, 20),
    colourAt(truth, 360, 40),
  ]);
  expect(colourAt(half, 10, 10)).not.toBe(colourAt(half, 180, 20));

  expect(await session.screenshot("--max-width", 4000)).toMatchObject({ width: 1280, scale: 1 });
  expect(await session.screenshot("--region", "0,0,400,200", "--max-width", 100)).toMatchObject({
    width: 100,
    height: 50,
    scale: 0.25,
  });
});

test("--format jpeg writes a JPEG in the screen's colours", async ({ connect }) => {
  const session = await connect(...application(locate("xlogo"), "-bg", "#c04010"));
  const { path } = await session.ok<Screenshot>("screenshot", "--format", "jpeg", "--out", "screen.jpg");
  expect(await sharp(path).metadata()).toMatchObject({ format: "jpeg", width: 1280, height: 800 });
  const corner = await sharp(path).raw().toBuffer();
  for (const [channel, value] of [0xc0, 0x40, 0x10].entries()) {
    expect(Math.abs(corner.readUInt8(channel) - value)).toBeLessThan(8);
  }
});

test("writes --out literally, relative to the caller's folder and not the broker's", async ({
  connect,
  cli,
}) => {
  const session = await connect(...plainApp());
  const cwd = await scratch();
  const name = `${AWKWARD}.png`;
  const { path } = await cli.ok<Screenshot>(session.args("screenshot", "--out", name), { cwd });
  expect(path).toBe(join(cwd, name));
  expect(existsSync(path)).toBe(true);
});

test("refuses a malformed region, one off the screen, and other bad flags", async ({ connect }) => {
  const session = await connect(...plainApp());
  for (const flag of [
    "--region=1,2,3",
    "--region=0,0,0,10",
    "--region=1280,0,10,10",
    "--max-width=0",
    "--format=gif",
  ]) {
    expect(await session.run("screenshot", "--out", "refused.png", flag), flag).toMatchObject(
      failure("usage"),
    );
  }
  expect(existsSync(join(session.cli.folder, "refused.png"))).toBe(false);
  expect(await session.run("screenshot", "--out", "no/such/folder.png")).toMatchObject(
    failure("not_found", "no/such"),
  );
});
