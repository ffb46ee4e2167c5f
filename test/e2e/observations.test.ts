import { expect } from "vitest";
import { difference, readPng } from "../rig/pixels.ts";
import { openXev, plainApp } from "./apps.ts";
import { failure, openDesktop, stale, test } from "./fixtures.ts";

const POINT = ["--x", "400", "--y", "300"];
const INPUTS = [
  ["click", ...POINT],
  ["move", ...POINT],
  ["mouse", "down", ...POINT],
  ["drag", ...POINT, "--to-x", "500", "--to-y", "400"],
  ["scroll", ...POINT, "--dy", "1"],
  ["key", "--keys", "a"],
  ["type", "--text", "a"],
  ["linux", "text", "--method", "keys", "--text", "a"],
  ["linux", "text", "--method", "clipboard", "--text", "a"],
];

test("no kind of input passes without an observation, or with one that is unknown or used", async ({
  connect,
}) => {
  const { session, events } = await openXev(connect);
  const used = await session.observe();
  await session.ok("move", "--x", 200, "--y", 200, "--observation", used);
  await events.take();

  for (const input of INPUTS) {
    const results = await Promise.all([
      session.run(...input),
      session.run(...input, "--observation", "o_invented"),
      session.run(...input, "--observation", used),
    ]);
    const required = failure("observation_required", /\w/, { dispatched: false });
    expect(results, input.join(" ")).toMatchObject([required, stale("unknown"), stale("used")]);
  }
  expect(await events.take()).toEqual([]);
});

test("another session's observation is unknown", async ({ connect }) => {
  const [first, second] = await Promise.all([connect(...plainApp()), connect(...plainApp())]);
  const [foreign] = await Promise.all([first.observe(), second.observe()]);
  expect(await second.run("click", ...POINT, "--observation", foreign)).toMatchObject(stale("unknown"));
});

test("input uses up every observation issued before it", async ({ connect }) => {
  const session = await connect(...plainApp());
  const [older, newer] = [await session.observe(), await session.observe()];
  await session.ok("key", "--keys", "shift", "--observation", newer);
  expect(await session.run("click", ...POINT, "--observation", older)).toMatchObject(stale("used"));
});

test("further screenshots and refused input do not spoil an observation", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const cite = ["--observation", await session.observe()];
  await session.screenshot();
  expect(await session.run("click", "--x", 5000, "--y", 0, ...cite)).toMatchObject(failure("usage"));
  expect(await session.run("key", "--keys", "NoSuchKey", ...cite)).toMatchObject(failure("usage"));
  expect(await session.run("click", ...POINT, "--observation", "o_invented")).toMatchObject(stale("unknown"));

  await session.ok("click", ...POINT, ...cite);
  expect(await events.strokes()).toBe("+1 -1");
});

test("of commands that race with one observation, exactly one acts", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const keys = ["a", "b", "c", "d"];
  for (let round = 0; round < 3; round++) {
    const cite = ["--observation", await session.observe()];
    const results = await Promise.all(
      keys.map((key) => session.run("key", "--keys", key, "--hold-ms", 150, ...cite)),
    );
    const winner = keys[results.findIndex(({ ok }) => ok)];
    expect(results.filter(({ ok }) => !ok)).toMatchObject(Array(3).fill(stale("used")));
    expect(await events.strokes()).toBe(`+${winner} -${winner}`);
  }
});

test("an observation from before reconnect is stale", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const before = await session.observe();
  expect(await session.ok("reconnect")).toMatchObject({ state: "connected" });
  expect(await session.run("click", ...POINT, "--observation", before)).toMatchObject(stale("connection"));

  await session.act("click", ...POINT);
  expect(await events.strokes()).toBe("+1 -1");
});

test("an observation from before a resize is stale, and the next shows the new size", async ({ connect }) => {
  const { display, flags } = await openDesktop();
  await display.run("xsetroot", "-mod", "7", "5", "-fg", "orange", "-bg", "navy");
  const session = await connect(...flags);
  const before = await session.observe();
  await display.run("xrandr", "--output", "screen", "--off", "--fb", "1024x600");
  expect(await session.run("click", ...POINT, "--observation", before)).toMatchObject(stale("geometry"));

  const after = await session.screenshot();
  expect(after).toMatchObject({ width: 1024, height: 600 });
  expect(difference(await readPng(after.path), await display.pixels())).toBeNull();
  await session.ok("move", ...POINT, "--observation", after.observation);
  expect(await display.pointer()).toEqual({ x: 400, y: 300 });
});
