import { existsSync, readdirSync, statSync } from "node:fs";
import { cp, readFile, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { expect } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { CLI_PATH, Cli, type CliOptions } from "../rig/cli.ts";
import { isRunning, processesUsing } from "../rig/processes.ts";
import { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { plainApp } from "./apps.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";

async function brokerOf(cli: Cli, options?: CliOptions) {
  await cli.ok(["sessions"], options);
  return cli.ok<{ pid: number; version: string }>(["broker", "status"], options);
}

const sockets = (cli: Cli) =>
  readdirSync(cli.runtimeDir, { withFileTypes: true }).filter((entry) => entry.isSocket());

/** A copy of the build that takes itself for a later release. */
async function upgradedCli(version: string): Promise<CliOptions> {
  const root = await scratch();
  const dist = join(root, "dist");
  await cp(dirname(CLI_PATH), dist, { recursive: true });
  await symlink(join(CLI_PATH, "../../node_modules"), join(root, "node_modules"));
  await writeFile(join(root, "package.json"), JSON.stringify({ ...manifest, version }));
  for (const name of readdirSync(dist).filter((file) => /\.([cm]?js|json)$/.test(file))) {
    const code = await readFile(join(dist, name), "utf8");
    const rebuilt = code.replace(/(build\W+)[0-9a-f]{16}/g, `$1${"f".repeat(16)}`);
    await writeFile(join(dist, name), rebuilt.replaceAll(`"${manifest.version}`, `"${version}`));
  }
  return { path: join(dist, basename(CLI_PATH)) };
}

test("the first command starts a broker, on a socket that only its user can reach", async () => {
  const cli = await owned(Cli.create());
  const { pid, version } = await brokerOf(cli);
  expect(version).toBe(manifest.version);
  expect(await isRunning(pid)).toBe(true);
  expect(sockets(cli)).toHaveLength(1);
  expect(statSync(cli.runtimeDir).mode & 0o777).toBe(0o700);
});

test("commands that start at the same moment end up with one broker", async () => {
  const cli = await owned(Cli.create());
  const brokers = await Promise.all(Array.from({ length: 5 }, () => brokerOf(cli)));
  expect(new Set(brokers.map(({ pid }) => pid)).size).toBe(1);
  await expect
    .poll(async () => (await processesUsing(cli.folder)).map(({ pid }) => pid))
    .toEqual([brokers[0]?.pid]);
});

test("two runtime folders have two brokers that share no sessions", async ({ connect, cli }) => {
  const session = await connect("--local", ...plainApp());
  const other = await owned(Cli.create());
  expect((await brokerOf(other)).pid).not.toBe((await brokerOf(cli)).pid);
  expect(await other.run(session.args("status"))).toMatchObject(failure("session_not_found"));
});

test("the next command works after a killed broker has left its socket file", async () => {
  const cli = await owned(Cli.create());
  const killed = await brokerOf(cli);
  process.kill(killed.pid, "SIGKILL");
  await until(async () => !(await isRunning(killed.pid)));
  expect(sockets(cli)).toHaveLength(1);

  expect((await brokerOf(cli)).pid).not.toBe(killed.pid);
});

test("broker stop ends the process and removes its socket", async () => {
  const cli = await owned(Cli.create());
  const { pid } = await brokerOf(cli);
  expect(await cli.ok(["broker", "stop"])).toMatchObject({ pid });
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect(sockets(cli)).toEqual([]);
});

test("broker stop is busy while a session is open, and --force ends that too", async ({ sshd }) => {
  const cli = await owned(Cli.create());
  const session = await Session.connect(cli, [...sshd.flags(), ...plainApp()]);
  expect(await cli.run(["broker", "stop"])).toMatchObject(failure("busy"));
  expect(await session.status()).toMatchObject({ state: "connected" });

  await cli.ok(["broker", "stop", "--force"]);
  await expect.poll(() => processesUsing(session.folder, cli.folder)).toEqual([]);
  expect(existsSync(session.folder)).toBe(false);
});

test("an upgraded CLI takes over from an idle broker", async () => {
  const upgraded = await upgradedCli("99.0.0");
  const cli = await owned(Cli.create());
  const old = await brokerOf(cli);
  expect(await brokerOf(cli, upgraded)).toMatchObject({ version: "99.0.0" });
  await expect.poll(() => isRunning(old.pid)).toBe(false);
  await cli.ok(["broker", "stop"], upgraded);
});

test("an upgraded CLI loses no session of the running broker", async ({ sshd }) => {
  const upgraded = await upgradedCli("99.0.0");
  const cli = await owned(Cli.create());
  const session = await Session.connect(cli, [...sshd.flags(), ...plainApp()]);
  expect(await cli.ok(["--version"], upgraded)).toMatchObject({ version: "99.0.0" });

  const { data, error } = await cli.run(session.args("status"), upgraded);
  if (error) expect(`${error.message} ${error.hint}`).toMatch(/broker stop/);
  else expect(data).toMatchObject({ state: "connected" });
  expect(await session.screenshot()).toMatchObject({ width: 1280 });
});
