import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Cli, CliOptions } from "../rig/cli.ts";
import { processesUsing } from "../rig/processes.ts";
import { pathWithout } from "../rig/search-path.ts";
import { freePort, type SshdOptions, startSshd } from "../rig/sshd.ts";
import { openDesktop, owned, scratch, test } from "./fixtures.ts";

interface Report {
  ready: boolean;
  checks: { step: string; status: string; detail: string; hint?: string }[];
}

/** Each step's status and words. */
async function doctor(cli: Cli, flags: string[], options?: CliOptions) {
  const { ready, checks } = await cli.ok<Report>(["doctor", ...flags], options);
  for (const { status, hint } of checks) expect(Boolean(hint)).toBe(status !== "ok");
  const steps = checks.map(({ step, status, detail, hint = "" }) => [step, `${status}: ${detail} ${hint}`]);
  return { ready, ...Object.fromEntries(steps) };
}

const startHost = (options?: SshdOptions) => owned(startSshd({ displays: [], ...options }));

const ok = expect.stringMatching(/^ok/);
const failed = (words: string) => expect.stringMatching(`^failed: .*${words}`);
const warning = (words: string) => expect.stringMatching(`^warning: .*${words}`);

test("a sound host passes every step, and nothing is left on it", async ({ cli }) => {
  const sshd = await startHost();
  await cli.ok(["profile", "save", "--name", "sound", ...sshd.flags(), "--application", "xlogo"]);
  expect(await doctor(cli, ["--profile", "sound"])).toMatchObject({
    ...{ ready: true, broker: ok, records: ok, viewer: warning("--viewer web"), config: ok, reach: ok },
    ...{
      host_key: ok,
      login: ok,
      shell: ok,
      home: ok,
      bus: ok,
      files: ok,
      desktops: warning("no X11"),
      xvfb: ok,
    },
  });
  await expect.poll(() => processesUsing(sshd.home)).toEqual([]);
  expect(await readdir(sshd.home)).toEqual([]);
});

test("without a host it checks this machine", async ({ cli }) => {
  const report = await doctor(cli, [], { env: { RDPCLI_DATA_DIR: "/dev/null/data", DISPLAY: ":31999" } });
  expect(report).toEqual({
    ready: false,
    broker: ok,
    records: failed("RDPCLI_DATA_DIR"),
    viewer: ok,
    rdp: ok,
  });
});

test("it stops at the step of the login that fails", async ({ cli }) => {
  const sshd = await startHost();
  const config = join(sshd.folder, "config");
  await writeFile(config, "\nPrt 22\n");
  expect(await doctor(cli, [...sshd.flags(), "--ssh-config", config])).toMatchObject({
    config: failed("config:2"),
  });
  expect(await doctor(cli, sshd.flags(await freePort()))).toMatchObject({
    config: ok,
    reach: failed("--port"),
  });
  await writeFile(sshd.authorizedKeys, "");
  expect(await doctor(cli, sshd.flags())).toMatchObject({ host_key: ok, login: failed("authorized_keys") });
  await writeFile(sshd.knownHosts, "");
  const report = await doctor(cli, sshd.flags());
  expect(report).toMatchObject({ ready: false, reach: ok, host_key: failed("--ssh-host-key") });
  expect(report).not.toHaveProperty("login");
});

test("what a bare host lacks is a warning while X11 can be forwarded", async ({ cli }) => {
  const env = { HOME: "/absent", PATH: await pathWithout(await scratch(), "Xvfb", "dbus-daemon") };
  const sshd = await startHost({ env, sftp: null });
  expect(await doctor(cli, sshd.flags())).toMatchObject({
    ...{ ready: true, home: warning("--linux-file-root"), bus: warning("dbus"), files: warning("Subsystem") },
    ...{ xvfb: warning("package xvfb"), x11_forwarding: ok },
  });
});

test("a host that can start no display is ready if it has a desktop", async ({ cli }) => {
  const { name } = (await openDesktop()).display;
  const env = { PATH: await pathWithout(await scratch(), "Xvfb") };
  const sshd = await startHost({ env, displays: [name], config: ["X11Forwarding no"] });
  expect(await doctor(cli, sshd.flags())).toMatchObject({
    ready: true,
    desktops: expect.stringContaining(`attach to ${name}.`),
    x11_forwarding: warning("X11Forwarding"),
  });
});

test.for([
  {
    config: ["DisableForwarding yes", "X11Forwarding no"],
    found: { xvfb: warning("DisableForwarding"), x11_forwarding: failed("X11Forwarding") },
  },
  {
    config: ["ForceCommand echo Closed for repairs"],
    found: { login: ok, shell: failed("Closed for repairs") },
  },
])("a host with $config is not ready", async ({ config, found }, { cli }) => {
  const sshd = await startHost({ config });
  expect(await doctor(cli, sshd.flags())).toMatchObject({ ready: false, ...found });
});
