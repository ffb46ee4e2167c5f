import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { Cli } from "../rig/cli.ts";
import { writeCookie } from "../rig/desktop.ts";
import { processesUsing } from "../rig/processes.ts";
import { locate } from "../rig/programs.ts";
import { pathWithout } from "../rig/search-path.ts";
import { application } from "../rig/session.ts";
import { freePort, type SshdOptions, startSshd } from "../rig/sshd.ts";
import { until } from "../rig/until.ts";
import { plainApp, script } from "./apps.ts";
import { failure, openDesktop, owned, PLACEMENTS, scratch, test } from "./fixtures.ts";

/**
 * A host and a client that serve one test only, so that whatever runs under their homes is that test's.
 * A failed connect tells nobody its private folders, so `mktemp` notes them on both sides.
 */
async function isolated({ path = process.env.PATH, ...options }: SshdOptions & { path?: string } = {}) {
  const shims = await scratch();
  const made = join(shims, "made");
  await writeFile(made, "");
  const shim = `#!/bin/sh\n${locate("mktemp")} "$@" | ${locate("tee")} -a ${made}\n`;
  await writeFile(join(shims, "mktemp"), shim, { mode: 0o755 });
  const env = { PATH: `${shims}:${path}` };
  const sshd = await owned(startSshd({ ...options, env }));
  const cli = await owned(Cli.create(env));
  const folders = async () => (await readFile(made, "utf8")).split("\n").filter(Boolean);

  async function expectNothingLeft() {
    expect(await cli.ok(["sessions"])).toEqual({ sessions: [] });
    const broker = await cli.ok<{ pid: number }>(["broker", "status"]);
    const strays = async () =>
      (await processesUsing(sshd.home, cli.home, ...(await folders())))
        .filter(({ pid }) => pid !== broker.pid)
        .map(({ command }) => command);
    await expect.poll(strays).toEqual([]);
    await expect.poll(async () => (await folders()).filter((folder) => existsSync(folder))).toEqual([]);
  }

  async function failedConnect(...flags: string[]) {
    const host = flags.includes("--host") || flags.includes("--local") ? [] : sshd.flags();
    const result = await cli.run(["connect", ...host, ...flags]);
    if (!result.ok) await expectNothingLeft();
    return result;
  }

  return { sshd, cli, folders, failedConnect, expectNothingLeft };
}

test("a closed port is unreachable", async () => {
  const { sshd, failedConnect } = await isolated();
  const port = await freePort();
  expect(await failedConnect(...sshd.flags(port), ...plainApp())).toMatchObject(
    failure("unreachable", String(port)),
  );
});

test("a refused login names the user", async () => {
  const { sshd, failedConnect } = await isolated();
  await writeFile(sshd.authorizedKeys, "");
  expect(await failedConnect(...plainApp())).toMatchObject(failure("auth_failed", sshd.user));
});

test.for([
  { fault: "missing", replace: async () => {} },
  // Permissions would not stop root from reading it.
  { fault: "unreadable", replace: (path: string) => mkdir(path) },
  { fault: "not a key", replace: (path: string) => writeFile(path, "shopping list\n") },
])("a key file that is $fault is named", async ({ replace }) => {
  const { sshd, failedConnect } = await isolated();
  await rm(sshd.clientKey);
  await replace(sshd.clientKey);
  expect(await failedConnect(...plainApp())).toMatchObject(failure("auth_failed", sshd.clientKey));
});

test.for(PLACEMENTS)("a missing app is named, with the display $placement", async ({ flags }) => {
  const { failedConnect } = await isolated();
  const missing = "/no/such app's $(name)";
  expect(await failedConnect(...application(missing), ...flags)).toMatchObject(
    failure("app_failed", missing),
  );
});

test.for(PLACEMENTS)(
  "an app that exits at once gives its status and last error lines, with the display $placement",
  async ({ flags }) => {
    const { failedConnect, folders } = await isolated();
    const app = script('seq 500 >&2; echo "licence $((40 + 2)) has expired" >&2; exit 7');
    expect(await failedConnect(...app, ...flags)).toMatchObject(
      failure("app_failed", "licence 42 has expired", { exit_status: 7 }),
    );
    expect(await folders(), "private folders seen by the leftover check").not.toEqual([]);
  },
);

test("an app that exits cleanly without a window has failed too", async () => {
  const { failedConnect } = await isolated();
  expect(await failedConnect(...application(locate("true")))).toMatchObject(
    failure("app_failed", /\w/, { exit_status: 0 }),
  );
});

test("an app that never shows a window times out", async () => {
  const { failedConnect } = await isolated();
  expect(await failedConnect(...application(locate("sleep"), "600"), "--timeout-ms", "1500")).toMatchObject(
    failure("timeout"),
  );
});

test("a connect that is killed while it waits for the window leaves nothing", async () => {
  const { cli, sshd, expectNothingLeft } = await isolated();
  const started = join(await scratch(), "started");
  const app = script(': > "$1"; exec sleep 600', started);
  const { child } = cli.start(["connect", ...sshd.flags(), ...app]);
  await until(() => existsSync(started));
  child.kill("SIGKILL");
  await once(child, "exit");
  await expectNothingLeft();
});

test("a missing file root is named", async () => {
  const { failedConnect } = await isolated();
  expect(await failedConnect(...plainApp(), "--linux-file-root", "/no/such root")).toMatchObject(
    failure("not_found", "/no/such root"),
  );
});

test.for(["--standalone", '["unclosed', '{"a":"b"}', "[1]"])(
  "--app-args %s is wrong usage",
  async (json, { cli, sshd }) => {
    const app = ["--mode", "application", "--application", locate("xlogo"), `--app-args=${json}`];
    expect(await cli.run(["connect", ...sshd.flags(), ...app])).toMatchObject(failure("usage", "--app-args"));
  },
);

test("no Xvfb on either side is named, wherever the display was to be", async () => {
  const { failedConnect } = await isolated({ path: await pathWithout(await scratch(), "Xvfb") });
  for (const flags of [[], ["--display-host", "remote"], ["--display-host", "local"], ["--local"]]) {
    expect(await failedConnect(...plainApp(), ...flags), flags.join(" ")).toMatchObject(
      failure("display_unavailable", "Xvfb"),
    );
  }
});

test("a server that forbids both kinds of forwarding has its settings named", async () => {
  const { failedConnect } = await isolated({ config: ["AllowStreamLocalForwarding no", "X11Forwarding no"] });
  const { error } = await failedConnect(...plainApp());
  expect(error?.code).toBe("display_unavailable");
  expect(`${error?.message} ${error?.hint}`).toMatch(/X11Forwarding|AllowStreamLocalForwarding/);
});

const ROUTES = [
  { route: "over SSH", flags: [] },
  { route: "locally", flags: ["--local"] },
];

test.for(ROUTES)("an absent display is named, $route", async ({ flags }) => {
  const { failedConnect } = await isolated();
  const cookie = join(await scratch(), "cookie");
  await writeCookie(cookie, ":31999");
  expect(existsSync("/tmp/.X11-unix/X31999")).toBe(false);
  expect(
    await failedConnect("--mode", "desktop", "--display", ":31999", "--xauthority", cookie, ...flags),
  ).toMatchObject(failure("display_unavailable", ":31999"));
});

test.for(ROUTES)("a display that refuses the cookie says so, $route", async ({ flags }) => {
  const { failedConnect } = await isolated();
  const { display, flags: attach } = await openDesktop();
  await writeCookie(display.xauthority, display.name);
  expect(await failedConnect(...attach, ...flags)).toMatchObject(
    failure("display_unauthorized", display.name),
  );
});
