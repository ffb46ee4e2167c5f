import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Cli } from "../rig/cli.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { processesUsing } from "../rig/processes.ts";
import { output } from "../rig/programs.ts";
import { type Sshd, startSshd } from "../rig/sshd.ts";
import { plainApp } from "./apps.ts";
import { failure, owned, test } from "./fixtures.ts";

const block = (alias: string, sshd: Sshd, port: number, ...more: string[]) =>
  [
    ...[`Host ${alias}`, "HostName 127.0.0.1", `Port ${port}`, `IdentityFile ${sshd.clientKey}`],
    ...[`UserKnownHostsFile ${sshd.knownHosts}`, "UpdateHostKeys no", ...more, ""],
  ].join("\n");

async function configure(cli: Cli, ...blocks: string[]) {
  await mkdir(join(cli.home, ".ssh"), { recursive: true });
  await writeFile(join(cli.home, ".ssh/config"), blocks.join(""));
  return join(cli.home, ".ssh/config");
}

const logins = (sshd: Sshd) => sshd.log().match(/^Accepted publickey/gm)?.length ?? 0;

test("two jump hosts carry a session and its files, and a silent link behind them is noticed", {
  tags: "slow",
}, async ({ cli, connect, sshd }) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const inner = await owned(startSshd({ config: [`PermitOpen 127.0.0.1:${link.port}`, "MaxSessions 0"] }));
  const outer = await owned(startSshd({ config: [`PermitOpen 127.0.0.1:${inner.port}`, "MaxSessions 0"] }));
  const config = await configure(
    cli,
    block("desk", sshd, link.port, "ProxyJump outer,inner"),
    block("outer", outer, outer.port),
    block("inner", inner, inner.port),
  );
  await output("ssh", ["-F", config, "desk", "true"]);
  const session = await connect("--host", "desk", ...plainApp());
  await session.ok("files", "mkdir", "--path", "made");
  expect([outer, inner].map(logins)).toEqual([logins(sshd), logins(sshd)]);

  const before = logins(sshd);
  link.stall();
  await expect.poll(() => logins(sshd), { timeout: 30_000 }).toBeGreaterThan(before);
  await session.screenshot();
});

test("a jump host's key is checked, and its refusal to forward is named", async ({ cli, sshd }) => {
  const gate = await owned(startSshd({ config: ["AllowTcpForwarding no"] }));
  await configure(cli, block("desk", sshd, sshd.port), block("gate", gate, gate.port));
  const connect = () => cli.run(["connect", "--host", "desk", "--ssh-jump", "gate", ...plainApp()]);
  expect(await connect()).toMatchObject({
    error: { code: "unreachable", hint: expect.stringContaining("AllowTcpForwarding") },
  });
  await writeFile(gate.knownHosts, await readFile(sshd.knownHosts));
  expect(await connect()).toMatchObject(failure("host_key_mismatch", `:${gate.port}`));
  expect(logins(gate)).toBe(1);
});

test("a ProxyCommand gets the caller's variables, runs again after a cut, and ends with the session", async ({
  cli,
  sshd,
}) => {
  const gate = await owned(startSshd());
  const link = await owned(startLink(gate.port, UNSHAPED));
  const config = await configure(
    cli,
    block("desk", sshd, sshd.port, 'ProxyCommand ssh -F "$GATE_CONFIG" -W %h:%p gate'),
    block("gate", gate, link.port),
  );
  const connect = ["connect", "--host", "desk", ...plainApp()];
  expect(await cli.run(connect, { env: { GATE_CONFIG: "/absent" } })).toMatchObject(
    failure("unreachable", /ProxyCommand.*\/absent/),
  );
  const { session } = await cli.ok<{ session: string }>(connect, { env: { GATE_CONFIG: config } });
  link.cut();
  await cli.ok(["screenshot", "--session", session]);
  await cli.ok(["files", "list", "--session", session]);
  expect(await processesUsing(config)).not.toEqual([]);
  await cli.ok(["disconnect", "--force", "--session", session]);
  await expect.poll(() => processesUsing(config)).toEqual([]);
});
