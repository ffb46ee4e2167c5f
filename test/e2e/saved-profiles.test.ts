import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { expect } from "vitest";
import { Session } from "../rig/session.ts";
import { freePort } from "../rig/sshd.ts";
import { plainApp } from "./apps.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";

const save = (name: string, ...flags: string[]) => ["profile", "save", "--name", name, ...flags];

test("a profile connects from any folder, and flags beside it win", async ({ cli, sshd }) => {
  const host = sshd.flags().map((flag) => (flag.startsWith("/") ? relative(cli.folder, flag) : flag));
  const { path } = await cli.ok<{ path: string }>(
    save("büro 1", ...host, ...plainApp(), "--size", "400x300", "--allow-exec"),
  );
  expect((await stat(path)).mode & 0o777).toBe(0o600);
  expect((await stat(dirname(path))).mode & 0o777).toBe(0o700);

  const cwd = join(await scratch(), "deeper");
  await mkdir(cwd);
  const session = await owned(Session.connect(cli, ["--profile", "büro 1", "--size", "500x300"], { cwd }));
  expect(session.connected).toMatchObject({ width: 500, display_host: "remote" });
  await session.ok("linux", "apps", "start", "--application", "xlogo");

  await cli.ok(["profile", "remove", "--name", "büro 1"]);
  expect(await cli.run(["connect", "--profile", "büro 1"])).toMatchObject(failure("not_found", "büro 1"));
});

test("a flag beside a profile displaces those that it contradicts", async ({ cli, sshd }) => {
  await cli.ok(save("other", ...sshd.flags(), ...plainApp(), "--size", "400x300"));
  const connect = (...flags: string[]) => cli.run(["connect", "--profile", "other", ...flags]);
  expect(await connect("--host", "no-such-user@127.0.0.1")).toMatchObject(
    failure("auth_failed", "no-such-user@"),
  );
  expect(await connect("--host", `127.0.0.1:${await freePort()}`)).toMatchObject(failure("unreachable"));
  expect(await connect("--reattach", ":1")).toMatchObject(failure("not_found", "keeps no display :1"));
  expect(await connect("--local", "--application", "/absent")).toMatchObject(failure("app_failed"));
  // Without its unit, this would end unsaved work after seconds.
  expect(await connect("--linger", "12")).toMatchObject(failure("usage", "unit"));
});

test("of saves that race for a name one wins, and only --replace changes it", async ({ cli }) => {
  const hosts = ["a", "b", "c"];
  const results = await Promise.all(hosts.map((host) => cli.run(save("race", "--host", host))));
  expect(results.map(({ error }) => error?.code).sort()).toEqual([
    "already_exists",
    "already_exists",
    undefined,
  ]);
  const flags = { host: hosts[results.findIndex(({ ok }) => ok)] };
  expect((await cli.ok(["profile", "list"])).profiles).toContainEqual({ name: "race", flags });

  const { path } = await cli.ok<{ path: string }>(
    save("race", "--local", "--linux-file-root", ".", "--replace"),
  );
  expect(JSON.parse(await readFile(path, "utf8"))).toEqual({
    version: 1,
    flags: { local: true, linux_file_root: cli.folder },
  });
  expect((await readdir(dirname(path))).filter((name) => !name.endsWith(".json"))).toEqual([]);
});

test.for([
  ["--password-stdin"],
  ["--app-env", '{"GITHUB_TOKEN":"hunter2"}'],
  ["--app-args", '["https://ann:hunter2@wiki.example/"]'],
  ["--app-args", '["--password","hunter2"]'],
  ["--host", "ann:hunter2@build.example"],
])("a profile refuses the secret in %s %s", async (flags, { cli }) => {
  const result = await cli.run(save("leaky", ...flags), { input: "hunter2" });
  expect(result).toMatchObject(failure("usage", /password|secret/));
  expect(JSON.stringify([result, await cli.ok(["profile", "list"])])).not.toMatch(/hunter2|"name":"leaky"/);
});

test("a name stays in the folder, and a file that was edited badly is named", async ({ cli }) => {
  expect(await cli.run(save("../out", "--local"))).toMatchObject(failure("usage", "--name"));
  const { path } = await cli.ok<{ path: string }>(
    save("edited", "--local", "--app-args", '["--password-store=basic"]'),
  );
  for (const [text, cause] of [
    [
      '\uFEFF{"version": 1,\r\n"flags": {"local": true, "application": "/absent"}}\r\n',
      /\/absent was not found/,
    ],
    ['{"version": 1, "flags": {"ssh_hostkey": "x"}}', /edited.json.*--ssh-hostkey/],
    ['{"version": 1, "flags": {"password": "x"}}', /edited.json.*no password/],
    ['{"version": 2}', /edited.json.*newer/],
    ['{"version": 1, ', /edited.json.*not valid JSON/],
  ] as const) {
    await writeFile(path, text);
    expect((await cli.run(["connect", "--profile", "edited"])).error?.message).toMatch(cause);
  }
  expect((await cli.ok(["profile", "list"])).profiles).toContainEqual({
    name: "edited",
    flags: {},
    problem: expect.stringContaining(path),
  });
});
