import { existsSync } from "node:fs";
import { expect } from "vitest";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { processesUsing } from "../rig/processes.ts";
import { until } from "../rig/until.ts";
import { openGedit, openXev, plainApp } from "./apps.ts";
import { failure, owned, stale, test } from "./fixtures.ts";

test("the app and its unsaved text outlive a cut link, and older observations do not", async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const { session, save } = await openGedit(connect, ...sshd.flags(link.port));
  await session.act("type", "--text", "before 前, ");
  const older = await session.observe();
  link.cut();

  await session.screenshot();
  expect(await session.run("type", "--text", "stale", "--observation", older)).toMatchObject(
    stale("connection"),
  );
  await session.act("type", "--text", "after 后");
  expect(await save()).toBe("before 前, after 后");
});

test("keys that were down when the link was cut are released on reattaching", async ({ connect, sshd }) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const { session } = await openXev(connect, ...sshd.flags(link.port));
  const chord = session.run(
    "key",
    "--keys",
    "ctrl+a",
    "--hold-ms",
    3000,
    "--observation",
    await session.observe(),
  );
  await until(async () => (await session.display.held()).length === 2);
  link.cut();

  expect(await chord).toMatchObject(
    failure("disconnected", /\w/, { dispatched: expect.toBeOneOf([true, "unknown"]) }),
  );
  await session.screenshot();
  expect(await session.display.held()).toEqual([]);
});

test("a silent link times a command out, and reconnect takes the windows over again", async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const session = await connect(...sshd.flags(link.port), ...plainApp());
  link.stall();
  expect(await session.run("screenshot", "--out", "none.png", "--timeout-ms", 500)).toMatchObject(
    failure("timeout"),
  );

  // The old connection still holds the redirect, so this window waits to be mapped.
  session.display.start("xterm", ["-T", "Waiting", "-e", "cat"]);
  await until(async () => (await session.display.run("xwininfo", "-root", "-tree")).includes("Waiting"));
  await session.ok("reconnect");
  await session.display.window("Waiting");
});

test("disconnect cleans up the host after a cut link", async ({ connect, sshd }) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const session = await connect(...sshd.flags(link.port), ...plainApp());
  link.cut();
  await session.ok("disconnect");
  await expect.poll(() => processesUsing(session.folder)).toEqual([]);
  expect(existsSync(session.folder)).toBe(false);
});

test("a session with forwarded X11 ends with its link, and leaves nothing running", async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const session = await connect(...sshd.flags(link.port), ...plainApp(), "--display-host", "local");
  link.cut();
  await expect.poll(() => session.status()).toMatchObject({ state: "ended" });
  await session.ok("disconnect");
  await expect.poll(() => processesUsing(session.folder, sshd.home)).toEqual([]);
});
