import { statSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { CHROMIUM_FLAGS } from "../rig/page.ts";
import { isRunning, processesUsing, socketFiles } from "../rig/processes.ts";
import { locate } from "../rig/programs.ts";
import { application, type Session } from "../rig/session.ts";
import { openGedit, script } from "./apps.ts";
import { failure, PLACEMENTS, scratch, test } from "./fixtures.ts";

/** Notes all that a session has made. The result lists what of it is still there. */
async function inventory(session: Session, hostHome: string) {
  const { pid: broker } = await session.cli.ok(["broker", "status"]);
  const mine = await processesUsing(session.folder, hostHome, session.cli.home);
  const processes = mine.filter(({ pid }) => pid !== broker);
  const folders = processes.flatMap(
    ({ environment }) => /^RDPCLI_OWNER=(.*):/m.exec(environment.join("\n"))?.[1] ?? [],
  );
  const number = session.display.name.slice(1);
  // Another X server may take the same number at once, so a file counts only while it is the same file.
  const identity = (path: string) => statSync(path, { throwIfNoEntry: false })?.birthtimeMs;
  const files = [
    ...new Set([session.folder, ...folders, ...(await socketFiles(processes))]),
    `/tmp/.X11-unix/X${number}`,
    `/tmp/.X${number}-lock`,
  ]
    .map((path) => ({ path, born: identity(path) }))
    .filter(({ born }) => born !== undefined);
  expect(processes.map(({ command }) => command).join("\n")).toMatch(/Xvfb/);

  return async () => {
    const alive = await Promise.all(processes.map(({ pid }) => isRunning(pid)));
    const since = await processesUsing(session.folder, ...folders);
    return [
      ...[...processes.filter((_, index) => alive[index]), ...since].map(({ command }) => command),
      ...files.filter(({ path, born }) => identity(path) === born).map(({ path }) => path),
    ];
  };
}

test.for(PLACEMENTS)(
  "leaves no process, socket, lock or cookie, with the display $placement",
  async ({ flags }, { connect, sshd, cli }) => {
    const { session } = await openGedit(connect, ...flags);
    const leftovers = await inventory(session, sshd.home);
    await session.ok("disconnect");

    await expect.poll(leftovers, { timeout: 3000 }).toEqual([]);
    for (const home of [sshd.home, cli.home]) {
      const cookies = (await readdir(home)).filter((name) => name.startsWith(".Xauthority"));
      for (const name of cookies) expect(await readFile(join(home, name), "latin1"), name).toBe("");
    }
  },
);

test.for([
  { app: "chromium", args: [...CHROMIUM_FLAGS, "about:blank"] },
  { app: "lowriter", args: [] },
])(
  "--force leaves none of the sockets that $app keeps in /tmp",
  { tags: "slow" },
  async ({ app, args }, { connect, sshd }) => {
    const session = await connect(...application(locate(app), ...args));
    const leftovers = await inventory(session, sshd.home);
    await session.ok("disconnect", "--force");
    await expect.poll(leftovers, { timeout: 3000 }).toEqual([]);
  },
);

test("asks the app to close, rather than killing it", async ({ connect }) => {
  const status = join(await scratch(), "status");
  const session = await connect(...script('zenity --question; echo $? > "$1"', status));
  await session.ok("disconnect");
  expect(await readFile(status, "utf8")).toBe("1\n");
});

test("is busy while the app asks to save, and --force overrides that", async ({ connect, sshd }) => {
  const { session, file } = await openGedit(connect);
  await session.act("type", "--text", "unsaved");
  const leftovers = await inventory(session, sshd.home);

  expect(await session.run("disconnect")).toMatchObject(failure("busy"));
  expect(await session.status()).toMatchObject({ state: "connected", app: { running: true } });

  await session.ok("disconnect", "--force");
  await expect.poll(leftovers, { timeout: 3000 }).toEqual([]);
  expect(await readFile(file, "utf8")).toBe("");
});

test("after a busy disconnect, the app's question can be answered", async ({ connect }) => {
  const { session, file } = await openGedit(connect);
  await session.act("type", "--text", "worth keeping");
  expect(await session.run("disconnect")).toMatchObject(failure("busy"));
  await session.display.restingPixels();
  await session.act("key", "--keys", "alt+s");

  await expect.poll(() => readFile(file, "utf8")).toBe("worth keeping\n");
  await expect.poll(() => session.status()).toMatchObject({ state: "ended" });
  await session.ok("disconnect");
});

test("ends children that have left the app's session or ignore SIGTERM", async ({ connect, sshd }) => {
  const session = await connect(
    ...script("setsid sleep 600 & (trap '' TERM HUP; exec sleep 601) & exec xlogo"),
  );
  const leftovers = await inventory(session, sshd.home);
  expect(await leftovers()).toEqual(expect.arrayContaining(["sleep 600", "sleep 601"]));
  await session.ok("disconnect");
  await expect.poll(leftovers, { timeout: 3000 }).toEqual([]);
});

test("an app's `kill 0` ends no other, and what it leaves unmarked is ended with the session", async ({
  connect,
}) => {
  const session = await connect(...script("exec xlogo"), "--allow-exec");
  const file = join(await scratch(), "pid");
  const wrapper = `trap '' TERM; env -i sleep 600 & echo $! >${file}; xev; kill 0`;
  const { id } = await session.ok(
    "linux",
    "apps",
    "start",
    "--application",
    "sh",
    "--app-args",
    JSON.stringify(["-c", wrapper]),
  );
  const xev = (await processesUsing(session.folder)).find(({ command }) => command.startsWith("xev"));
  process.kill(xev?.pid as number, "SIGKILL");
  await expect
    .poll(async () => (await session.ok("linux", "apps", "list")).apps)
    .toMatchObject([{ running: true }, { id, running: false }]);
  const orphan = Number(await readFile(file, "utf8"));
  expect(await isRunning(orphan)).toBe(true);
  await session.ok("disconnect");
  expect(await isRunning(orphan)).toBe(false);
});

test("leaves another session on the same account alone", async ({ connect }) => {
  const [leaving, staying] = await Promise.all([openGedit(connect), openGedit(connect)]);
  await leaving.session.ok("disconnect");
  await staying.session.act("type", "--text", "still here");
  expect(await staying.save()).toBe("still here");
});
