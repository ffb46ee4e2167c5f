import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Cli } from "../rig/cli.ts";
import { processesUsing } from "../rig/processes.ts";
import { Session } from "../rig/session.ts";
import { startSshd } from "../rig/sshd.ts";
import { until } from "../rig/until.ts";
import { killBroker } from "./agents.ts";
import { openGedit, openXev, plainApp, startXtermOn } from "./apps.ts";
import { failure, openDesktop, owned, scratch, stale } from "./fixtures.ts";
import { BareClient, test, urlOf } from "./viewer.ts";

const recordsOf = (cli: Cli) => join(String(cli.env.RDPCLI_DATA_DIR), "sessions");
const recordOf = (cli: Cli, id: string) => join(recordsOf(cli), `${id}.json`);

test.for([
  { where: "on the host", flags: [] },
  { where: "here", flags: ["--local"] },
])("unsaved text $where outlives a killed broker, under the same id", async ({ flags }, { connect, cli }) => {
  const { session, save } = await openGedit(connect, ...flags);
  await session.act("type", "--text", "before 前, ");
  const [older, status] = [await session.observe(), await session.status()];
  await killBroker(cli);

  expect(await session.status()).toEqual(status);
  expect(await session.run("type", "--text", "stale", "--observation", older)).toMatchObject(
    stale("unknown"),
  );
  await session.act("type", "--text", "after 后");
  const record = recordOf(cli, session.id);
  const modes = [await stat(recordsOf(cli)), await stat(record)].map(({ mode }) => mode & 0o777);
  expect(modes).toEqual([0o700, 0o600]);
  expect(await readFile(record, "utf8")).not.toMatch(/before|after/);
  expect(await save()).toBe("before 前, after 后");

  await session.ok("disconnect");
  await expect.poll(() => processesUsing(session.folder)).toEqual([]);
  expect([existsSync(session.folder), existsSync(record)]).toEqual([false, false]);
});

test("a chord or program in flight is of unknown fate; the chord is released, and not sent again", async ({
  connect,
  cli,
}) => {
  const { session, events } = await openXev(connect, "--allow-exec");
  const mark = join(await scratch(), "ran");
  const program = session.run("exec", "--argv", JSON.stringify(["sh", "-c", ': >"$0"; sleep 60', mark]));
  await until(() => existsSync(mark));
  const observation = await session.observe();
  const chord = session.run("key", "--keys", "ctrl+a", "--hold-ms", 5000, "--observation", observation);
  await until(async () => (await session.display.held()).length === 2);
  await killBroker(cli);
  for (const result of [await chord, await program])
    expect(result).toMatchObject({ status: 1, error: { details: { dispatched: "unknown" } } });

  await session.screenshot();
  expect((await events.strokes()).split(" ").sort()).toEqual(["+Control_L", "+a", "-Control_L", "-a"]);
});

test("someone's keyboard is put right by the next broker", { tags: "slow" }, async ({ connect, cli }) => {
  const desktop = await openDesktop();
  const { received } = await startXtermOn(desktop);
  const keymap = () => desktop.display.run("xmodmap", "-pke");
  const before = await keymap();
  const session = await connect(...desktop.flags);
  const text = Array.from({ length: 4000 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join("");
  const typing = session.run("type", "--text", text, "--observation", await session.observe());
  await until(received, { intervalMs: 1 });
  await killBroker(cli);
  await typing;
  expect(await keymap()).not.toBe(before);

  await session.ok("disconnect");
  expect(await keymap()).toBe(before);
});

test("a paused session comes back paused", { tags: "slow" }, async ({ connect, cli }) => {
  const session = await connect(...plainApp());
  await session.ok("pause");
  await killBroker(cli);
  expect(await session.status()).toMatchObject({ state: "connected", control: "paused" });
  await session.ok("resume");
  await killBroker(cli);
  await session.act("key", "--keys", "shift");
});

test("a session that a person had comes back paused, and the agent cannot lift that", async ({
  connect,
  cli,
}) => {
  const session = await connect(...plainApp());
  const person = await BareClient.open(await urlOf(session));
  person.send({ type: "take_over" });
  await until(() => person.status?.control.name === "human", { intervalMs: 1 });
  await killBroker(cli);

  expect(await session.status()).toMatchObject({ control: "paused" });
  const observation = await session.observe();
  expect(await session.run("key", "--keys", "a", "--observation", observation)).toMatchObject(
    failure("paused"),
  );
  expect(await session.run("resume")).toMatchObject({ ok: false });
});

test("a session that needs a password says so, and reconnect supplies it", async ({ cli }) => {
  const sshd = await owned(
    startSshd({ config: ["PasswordAuthentication yes"], account: { password: "open sesame" } }),
  );
  await writeFile(sshd.authorizedKeys, "");
  const input = { input: "open sesame\n" };
  const session = await owned(
    Session.connect(cli, [...sshd.flags(), ...plainApp(), "--password-stdin"], input),
  );
  const { app } = await session.status();
  await killBroker(cli);

  expect(await session.status()).toMatchObject({
    state: "reconnecting",
    reason: expect.stringMatching(/needs a password.*--password-stdin/),
  });
  expect(await session.run("screenshot")).toMatchObject(
    failure("auth_failed", /password/, { reason: "secret_needed" }),
  );
  expect(await cli.ok(session.args("reconnect", "--password-stdin"), input)).toMatchObject({
    state: "connected",
    app,
  });
});

test("an app with a local display ends with the broker, says why, and can be restarted", async ({
  connect,
  cli,
}) => {
  const session = await connect(...plainApp(), "--display-host", "local");
  await killBroker(cli);
  expect(await session.status()).toMatchObject({
    state: "ended",
    reason: expect.stringMatching(/local display/),
  });
  await expect.poll(() => processesUsing(session.folder)).toEqual([]);
  await session.ok("linux", "apps", "restart");
  expect(await session.status()).toMatchObject({ state: "connected", display_host: "local" });
});

test("a record that is damaged or from a later release is named and kept, and costs no other session", async ({
  connect,
  cli,
}) => {
  const session = await connect(...plainApp());
  const text = await readFile(recordOf(cli, session.id), "utf8");
  const others = { s_torn00: text.slice(0, 100), s_later0: JSON.stringify({ version: 99 }), s_empty0: "" };
  for (const [id, content] of Object.entries(others)) await writeFile(recordOf(cli, id), content);
  await killBroker(cli);

  await session.screenshot();
  const statusOf = (id: string) => cli.run(["status", "--session", id]);
  expect(await statusOf("s_torn00")).toMatchObject(failure("session_not_found", /s_torn00.json is damaged/));
  expect(await statusOf("s_empty0")).toMatchObject(failure("session_not_found", "is damaged"));
  expect(await statusOf("s_later0")).toMatchObject(failure("session_not_found", "later rdp-cli"));
  expect(await readdir(recordsOf(cli))).toHaveLength(4);
});

test("a record of version 1 opens whole", async ({ cli, sshd }) => {
  const { display } = await openDesktop();
  const record = {
    version: 1,
    id: "s_first1",
    broker: cli.runtimeDir,
    destination: {
      caller: { cwd: "/", umask: 18, env: { HOME: cli.home } },
      ssh: {
        ...{ host: "127.0.0.1", port: sshd.port, user: sshd.user },
        ...{ ssh_key: sshd.clientKey, ssh_known_hosts: sshd.knownHosts },
      },
    },
    hostName: "desk",
    charter: {
      allowsExec: true,
      audit: "off",
      policy: {
        ...{ commands: ["screenshot"], deniedKeys: [], allowsSystemKeys: false, readOnlyFiles: false },
        ...{ approve: { commands: [], keys: [], controls: [] }, approvalSeconds: 120 },
      },
    },
    target: {
      mode: "desktop",
      site: {
        display: Number(display.name.slice(1)),
        screen: 0,
        xauthority: display.xauthority,
        isNamed: true,
      },
      apps: { lastId: 0, list: [] },
    },
    files: { path: sshd.home, isDefault: false, isStartingFolder: true },
    size: { width: 1280, height: 800 },
    control: { name: "paused", by: "person" },
    handoff: { message: "Please log in", private: false },
  };
  await mkdir(recordsOf(cli), { recursive: true });
  await writeFile(recordOf(cli, record.id), JSON.stringify(record));
  await cli.ok(["sessions"]);
  await killBroker(cli);

  expect(await cli.ok(["status", "--session", record.id])).toMatchObject({
    ...{ state: "connected", control: "paused", handoff: "Please log in", host: "desk" },
    ...{ display: display.name, file_root: sshd.home },
  });
  expect(await cli.run(["windows", "list", "--session", record.id])).toMatchObject(failure("policy_denied"));
  await cli.ok(["disconnect", "--force", "--session", record.id]);
});
