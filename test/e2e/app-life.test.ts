import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { expect } from "vitest";
import { Cli } from "../rig/cli.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { isRunning, processesUsing } from "../rig/processes.ts";
import { Session } from "../rig/session.ts";
import { startSshd } from "../rig/sshd.ts";
import { until } from "../rig/until.ts";
import { openGedit, plainApp } from "./apps.ts";
import { failure, owned, PLACEMENTS, stale, test } from "./fixtures.ts";

const ended = (reason: RegExp) => ({ state: "ended", reason: expect.stringMatching(reason) });
const pidOf = async (session: Session) => (await session.status()).app?.pid as number;

test.for(PLACEMENTS)(
  "a killed app ends its own session alone, and restart brings it back, with the display $placement",
  async ({ flags }, { connect }) => {
    const [session, other] = await Promise.all([connect(...plainApp(), ...flags), connect(...plainApp())]);
    const [older, killed] = [await session.observe(), await pidOf(session)];
    process.kill(killed, "SIGKILL");
    await expect.poll(() => session.status()).toMatchObject(ended(/status 137/));
    await other.act("key", "--keys", "shift");

    const { pid } = await session.ok("linux", "apps", "restart");
    expect(await session.status()).toMatchObject({ state: "connected", app: { pid, running: true } });
    await session.display.window("xlogo");
    expect(await session.run("key", "--keys", "a", "--observation", older)).toMatchObject(
      stale("connection"),
    );
  },
);

test.for(PLACEMENTS)(
  "a killed X server is named, and restart makes a new one, with the display $placement",
  async ({ flags }, { connect }) => {
    const session = await connect(...plainApp(), "--size", "640x480", ...flags);
    const server = (await processesUsing(session.folder)).find(({ command }) => command.startsWith("Xvfb"));
    process.kill(server?.pid as number, "SIGKILL");
    await expect.poll(() => session.status()).toMatchObject(ended(/X server/));

    await session.ok("linux", "apps", "restart");
    expect(await session.screenshot()).toMatchObject({ width: 640, height: 480 });
    await expect.poll(() => processesUsing(session.folder)).toEqual([]);
    const socket = `/tmp/.X11-unix/X${session.display.name.slice(1)}`;
    expect([existsSync(session.folder), existsSync(socket)]).toEqual([false, false]);
  },
);

test("restart does not end an app with unsaved work unless it is forced to", async ({ connect }) => {
  const { session } = await openGedit(connect);
  await session.act("type", "--text", "unsaved");
  const first = await pidOf(session);
  expect(await session.run("linux", "apps", "restart")).toMatchObject(failure("busy"));
  expect(await isRunning(first)).toBe(true);
  await session.ok("linux", "apps", "restart", "--force");
  expect([await isRunning(first), await isRunning(await pidOf(session))]).toEqual([false, true]);
});

test("another machine finds a kept app, and takes it over with its unsaved text", { tags: "slow" }, async ({
  cli,
  sshd,
}) => {
  const laptop = await owned(Cli.create());
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const { session: first, file } = await openGedit(
    (...flags) => Session.connect(laptop, [...sshd.flags(link.port), ...flags]),
    ...["--linux-file-root", sshd.home],
  );
  await first.act("type", "--text", "Friday, ");
  const { name: display } = first.display;
  expect(await laptop.run(["connect", ...sshd.flags(), "--reattach", display])).toMatchObject(
    failure("busy", first.id),
  );
  const restore = link.outage("reset");

  const blinkered = await owned(startSshd({ displays: [display] }));
  const { targets } = await cli.ok<{ targets: object[] }>(["linux", "targets", ...blinkered.flags()]);
  expect(targets).toContainEqual(
    expect.objectContaining({ display, kind: "application", session: first.id, width: 1280 }),
  );
  const second = await owned(Session.connect(cli, [...sshd.flags(), "--reattach", display]));
  expect(second.connected.file_root).toBe(sshd.home);

  restore();
  await expect.poll(() => first.status()).toMatchObject(ended(/Another session/));
  await first.ok("disconnect", "--force");
  await second.act("type", "--text", "Monday");
  await second.act("key", "--keys", "ctrl+s");
  await expect.poll(() => readFile(file, "utf8")).toBe("Friday, Monday\n");
  await second.ok("disconnect");
  await expect.poll(() => processesUsing(first.folder)).toEqual([]);
});

test("linux end asks a kept app first, and --force leaves nothing", async ({ cli, sshd }) => {
  const laptop = await owned(Cli.create());
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const { session } = await openGedit((...flags) =>
    Session.connect(laptop, [...sshd.flags(link.port), ...flags]),
  );
  await session.act("type", "--text", "unsaved");
  const { app } = await session.status();
  link.outage("reset");

  const end = ["linux", "end", ...sshd.flags(), "--display", session.display.name];
  expect(await cli.run(end)).toMatchObject(failure("busy"));
  expect(await isRunning(app?.pid as number)).toBe(true);
  await cli.ok([...end, "--force"]);
  await expect.poll(() => processesUsing(session.folder)).toEqual([]);
  expect(existsSync(session.folder)).toBe(false);
  expect(await cli.run(end)).toMatchObject(failure("not_found"));
});

test("--linger ends an app that is out of reach, and no other", { tags: "slow" }, async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const inReach = await connect(...plainApp(), "--linger", "1s");
  const open = (...flags: string[]) => connect(...sshd.flags(link.port), ...plainApp(), ...flags);
  const [kept, lingering] = [await open(), await open("--linger", "1s")];
  // The host is never told of this loss.
  link.outage("silent")();
  await until(() => !existsSync(lingering.folder));
  await expect.poll(() => processesUsing(lingering.folder)).toEqual([]);

  await inReach.screenshot();
  expect(await kept.ok("reconnect")).toMatchObject({ state: "connected" });
  await lingering.run("reconnect");
  expect(await lingering.status()).toMatchObject(ended(/--linger/));
});
