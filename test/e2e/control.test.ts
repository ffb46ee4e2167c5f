import { expect } from "vitest";
import { openXev, plainApp } from "./apps.ts";
import { failure, openDesktop, stale, test } from "./fixtures.ts";

const POINT = ["--x", "400", "--y", "300"];

test("a pause refuses input and changes before it looks at the token, and spoils older observations", async ({
  connect,
}) => {
  const { session, events } = await openXev(connect);
  const before = await session.observe();
  await events.take();
  expect(await session.ok("pause")).toMatchObject({ control: "paused" });
  const during = await session.observe();

  const paused = failure("paused", /paused/, { dispatched: false });
  expect(await session.run("click", ...POINT)).toMatchObject(paused);
  expect(await session.run("click", ...POINT, "--observation", during)).toMatchObject(paused);
  expect(await session.run("clipboard", "set", "--text", "a")).toMatchObject(failure("paused"));

  expect(await session.ok("resume")).toMatchObject({ control: "agent" });
  for (const token of [before, during])
    expect(await session.run("click", ...POINT, "--observation", token)).toMatchObject(stale("control"));
  expect(await events.take()).toEqual([]);
  await session.act("click", ...POINT);
  expect(await events.strokes()).toBe("+1 -1");
});

test("a pause cuts running input short and lets go of all that is held", async ({ connect }) => {
  const { session } = await openXev(connect);
  await session.act("mouse", "down", ...POINT);
  const holding = session.run(
    "key",
    "--keys",
    "shift",
    "--hold-ms",
    20_000,
    "--observation",
    await session.observe(),
  );
  await expect.poll(() => session.display.held()).toHaveLength(2);

  await session.ok("pause");
  expect(await session.display.held()).toEqual([]);
  expect(await holding).toMatchObject({
    status: 1,
    error: { code: "paused", details: { dispatched: true } },
  });
});

test("wait --condition control lasts as long as a pause does, and ends with the session", async ({
  connect,
}) => {
  const session = await connect(...plainApp());
  const wait = ["wait", "--condition", "control"];
  await session.ok("pause");
  expect(await session.run(...wait, "--timeout-ms", 100)).toMatchObject(failure("timeout"));
  const waiting = session.ok(...wait);
  await session.ok("resume");
  expect(await waiting).toMatchObject({ matched: "control", control: "agent", outcome: null });

  await session.ok("pause");
  const orphan = session.run(...wait);
  await session.ok("disconnect", "--force");
  expect((await orphan).error?.code).toMatch(/^(disconnected|session_not_found)$/);
});

test("every session on a display that is marked private is refused, until the mark goes", async ({
  connect,
}) => {
  const { display, flags } = await openDesktop();
  const earlier = await connect(...flags);
  const token = await earlier.observe();
  await display.run("xprop", "-root", "-f", "_RDPCLI_PRIVATE", "32c", "-set", "_RDPCLI_PRIVATE", "1");
  const later = await connect(...flags);

  for (const session of [earlier, later]) {
    for (const command of [
      ["screenshot"],
      ["clipboard", "get"],
      ["resume", "--force"],
      ["click", ...POINT, "--observation", token],
    ])
      expect(await session.run(...command), command[0]).toMatchObject(failure("private"));
    expect(await session.status()).toMatchObject({ control: "paused", private: true });
  }
  await display.run("xprop", "-root", "-remove", "_RDPCLI_PRIVATE");
  await later.ok("wait", "--condition", "control");
  await later.screenshot();
});
