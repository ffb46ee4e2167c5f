import { existsSync } from "node:fs";
import { expect } from "vitest";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { processesUsing } from "../rig/processes.ts";
import { application } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { openGedit, openXev, plainApp, startXtermOn } from "./apps.ts";
import { failure, openDesktop, owned, stale, test } from "./fixtures.ts";

const NO_BUS = { DBUS_SESSION_BUS_ADDRESS: "disabled:", NO_AT_BRIDGE: "1", GSETTINGS_BACKEND: "memory" };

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

test("a link that dies silently is noticed, and the session comes back unasked", async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const { session, save } = await openGedit(connect, ...sshd.flags(link.port));
  await session.act("type", "--text", "unsaved 前");
  const observation = await session.observe();
  const restore = link.outage("silent");
  expect(await session.run("type", "--text", "in flight", "--observation", observation)).toMatchObject(
    failure("disconnected"),
  );
  expect(await session.status()).toMatchObject({
    state: "reconnecting",
    reason: expect.stringMatching(/silent/),
  });
  expect(await session.run("screenshot", "--timeout-ms", 300)).toMatchObject(failure("disconnected"));

  const logins = () => sshd.log().match(/^Accepted/gm)?.length;
  const before = logins();
  restore();
  await until(() => logins() !== before);
  await session.act("type", "--text", "!");
  expect(await save()).toBe("unsaved 前!");
});

test("windows that opened during an outage appear, and those that were closed stay closed", {
  tags: "slow",
}, async ({ connect, sshd }) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const { session } = await openGedit(connect, ...sshd.flags(link.port));
  const { display } = session;
  const titles = async () => (await display.windows()).map(({ title }) => title).sort();
  // GTK keeps a dialog that it has shown once, and a menu.
  await session.act("key", "--keys", "ctrl+h");
  await display.window("Find and Replace");
  await session.act("key", "--keys", "Escape");
  await until(async () => (await titles()).length === 1);
  const [main] = await titles();

  link.stall();
  display.start("zenity", ["--info", "--title", "GTK 3"], { env: NO_BUS });
  display.start("featherpad", ["--standalone"], { env: { ...NO_BUS, HOME: session.folder } });
  display.start("gnome-text-editor", ["--standalone"], { env: { ...NO_BUS, HOME: session.folder } });
  const awaited = [/"GTK 3"/, /"Untitled"/, /"New Document.*"/];
  await until(async () => {
    const tree = await display.run("xwininfo", "-root", "-tree");
    return awaited.every((title) => title.test(tree));
  });
  await session.ok("reconnect");
  await expect.poll(titles).toEqual(["GTK 3", expect.stringMatching(/^New Document/), "Untitled", main]);
});

test("a key that is down on someone's desktop when the link is lost does not repeat", async ({
  connect,
  sshd,
}) => {
  const desktop = await openDesktop();
  const { display } = desktop;
  await display.run("xset", "r", "rate", "20", "100");
  const settings = () => display.run("xset", "q");
  const before = await settings();
  const { received } = await startXtermOn(desktop);
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const session = await connect(...sshd.flags(link.port), ...desktop.flags);
  const press = session.run(
    "key",
    "--keys",
    "a",
    "--hold-ms",
    5000,
    "--observation",
    await session.observe(),
  );
  await until(async () => (await display.held()).length === 1);
  const restore = link.outage("reset");
  expect(await press).toMatchObject(failure("disconnected"));
  await display.restingPixels(300);

  restore();
  await session.act("type", "--text", "b");
  await expect.poll(received).toBe("ab");
  expect([await display.held(), await settings()]).toEqual([[], before]);
});

test("an app that D-Bus started for a launcher keeps its display through an outage", async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const activate = ["--session", "--print-reply", "--dest=org.gnome.gedit", "/org/gnome/gedit"];
  const launcher = [...activate, "org.freedesktop.DBus.Peer.Ping"];
  const session = await connect(
    ...sshd.flags(link.port),
    ...application("/bin/sh", "-c", 'dbus-send "$@" && exec gedit', "sh", ...launcher),
  );
  await expect.poll(() => session.status()).toMatchObject({ state: "connected", app: { running: false } });
  const restore = link.outage("reset");
  // The host's shell has made up its mind once it has begun its long sleep.
  await until(async () => (await processesUsing(sshd.home)).some(({ command }) => command === "sleep 10"));
  restore();
  await session.act("type", "--text", "still here");
});
