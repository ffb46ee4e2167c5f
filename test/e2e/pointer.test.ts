import { expect } from "vitest";
import type { InputEvent } from "../rig/xev.ts";
import { openXev } from "./apps.ts";
import { failure, test } from "./fixtures.ts";

const POINT = ["--x", "400", "--y", "300"];
const only = (type: InputEvent["type"], events: InputEvent[]) =>
  events.filter((event) => event.type === type);

test("clicks each button at the point", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  for (const [index, name] of ["left", "middle", "right"].entries()) {
    const click = { x: 400 + index, y: 300, button: index + 1 };
    await session.act("click", "--x", click.x, "--y", click.y, "--button", name);
    expect((await events.take()).filter(({ button }) => button)).toMatchObject([
      { type: "ButtonPress", ...click },
      { type: "ButtonRelease", ...click },
    ]);
  }
});

test("--count repeats a click, and --modifiers are held around it", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  await session.act("click", ...POINT, "--count", 3);
  expect(await events.strokes()).toBe("+1 -1 +1 -1 +1 -1");

  await session.act("click", ...POINT, "--modifiers", "ctrl+shift");
  expect(only("ButtonPress", await events.take())).toMatchObject([{ held: ["shift", "ctrl"] }]);
  expect(await session.display.held()).toEqual([]);
});

test("moves to each corner of the screen without pressing anything", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  for (const corner of [
    { x: 0, y: 0 },
    { x: 1279, y: 799 },
  ]) {
    await session.act("move", "--x", corner.x, "--y", corner.y);
    expect(await session.display.pointer()).toEqual(corner);
  }
  expect(await events.strokes()).toBe("");
});

test("takes a point in the pixels of the image that it cites", async ({ connect }) => {
  const { session } = await openXev(connect);
  async function landing(x: number, y: number, ...flags: string[]) {
    const { observation } = await session.screenshot(...flags);
    await session.ok("move", "--x", x, "--y", y, "--observation", observation);
    return session.display.pointer();
  }
  // One pixel of a half-size image covers two of the screen.
  const either = (first: number) => expect.toBeOneOf([first, first + 1]);

  expect(await landing(10, 20, "--region", "300,200,400,400")).toEqual({ x: 310, y: 220 });
  expect(await landing(639, 399, "--max-width", "640")).toEqual({ x: either(1278), y: either(798) });
  expect(await landing(10, 20, "--region", "300,200,400,400", "--max-width", "200")).toEqual({
    x: either(320),
    y: either(240),
  });
});

test("refuses a point outside the image, though it is on the screen", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const cite = ["--observation", (await session.screenshot("--max-width", 640)).observation];
  await events.take();
  const outside = failure("usage", /640/, { dispatched: false });
  expect(await session.run("click", "--x", 640, "--y", 10, ...cite)).toMatchObject(outside);
  expect(await session.run("click", "--x", 10, "--y", 400, ...cite)).toMatchObject(outside);
  expect(await session.run("drag", ...POINT, "--to-x", 700, "--to-y", 10, ...cite)).toMatchObject(outside);
  expect(await session.run("click", "--x", -1, "--y", 10, ...cite)).toMatchObject(failure("usage"));
  expect(await events.take()).toEqual([]);
});

test("holds a button from mouse down to mouse up, which is never stale", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const cite = ["--observation", await session.observe()];
  await session.ok("mouse", "down", ...POINT, ...cite);
  expect(await session.display.held()).toEqual(["button[1]"]);
  await session.act("move", "--x", 500, "--y", 350);
  await session.ok("mouse", "up", ...cite);

  expect((await events.take()).filter(({ button }) => button)).toMatchObject([
    { type: "ButtonPress", x: 400, y: 300 },
    { type: "ButtonRelease", x: 500, y: 350 },
  ]);
  expect(await session.display.held()).toEqual([]);
});

test("a drag with Ctrl shows the app Ctrl and motion along the way", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  await session.act("drag", "--x", 200, "--y", 200, "--to-x", 800, "--to-y", 500, "--modifiers", "ctrl");
  const seen = await events.take();

  expect(only("ButtonPress", seen)).toMatchObject([{ x: 200, y: 200, held: ["ctrl"] }]);
  expect(only("ButtonRelease", seen)).toMatchObject([{ x: 800, y: 500, held: ["ctrl", "button1"] }]);
  const underWay = only("MotionNotify", seen).filter(({ x }) => x > 200 && x < 800);
  expect(underWay.length).toBeGreaterThanOrEqual(3);
  for (const { held } of underWay) expect(held).toEqual(["ctrl", "button1"]);
  expect(await session.display.held()).toEqual([]);
});

test("scrolls by wheel steps over the point, positive being right and down", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const wheel = async (...steps: (string | number)[]) => {
    await session.act("scroll", ...POINT, ...steps);
    return only("ButtonPress", await events.take()).map(({ button }) => button);
  };
  expect(await wheel("--dy", 3)).toEqual([5, 5, 5]);
  expect(await wheel("--dy", -2)).toEqual([4, 4]);
  expect(await wheel("--dx", 1)).toEqual([7]);
  expect((await wheel("--dx", -1, "--dy", 1)).sort()).toEqual([5, 6]);
  expect(await session.display.pointer()).toEqual({ x: 400, y: 300 });
});

test("nothing stays held when a drag is killed halfway", async ({ connect, cli }) => {
  const { session, events } = await openXev(connect);
  const drag = session.args("drag", ...POINT, "--to-x", 1200, "--to-y", 700, "--modifiers", "ctrl");
  const { child } = cli.start([...drag, "--observation", await session.observe()]);
  await events.arrival("ButtonPress");
  child.kill("SIGKILL");
  await expect.poll(() => session.display.held()).toEqual([]);
});
