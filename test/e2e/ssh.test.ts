import { appendFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Cli } from "../rig/cli.ts";
import { output } from "../rig/programs.ts";
import { makeKey, type Sshd, startSshd } from "../rig/sshd.ts";
import { until } from "../rig/until.ts";
import { plainApp } from "./apps.ts";
import { failure, openDesktop, owned, scratch, test } from "./fixtures.ts";

const LOGIN_ATTEMPT = "userauth-request";
const startWatchedSshd = () => owned(startSshd({ config: ["LogLevel DEBUG1"] }));

const publicKey = (key: string | undefined) => readFile(`${key}.pub`, "utf8");
const fingerprint = async (key: string | undefined) =>
  String(await output("ssh-keygen", ["-lf", `${key}.pub`])).split(" ")[1] as string;
const strangerKey = async () => makeKey(join(await scratch(), "stranger"));
const hostPattern = (sshd: Sshd) => `[127.0.0.1]:${sshd.port}`;

async function refusalBeforeLogin(cli: Cli, sshd: Sshd, ...flags: string[]) {
  const result = await cli.run(["connect", ...sshd.flags(), ...plainApp(), ...flags]);
  await until(() => sshd.log().includes("do_cleanup"));
  expect(sshd.log()).not.toContain(LOGIN_ATTEMPT);
  return result;
}

test.for(["yes", "no"])(
  "trusts the known_hosts that OpenSSH wrote with HashKnownHosts %s",
  async (hash, { connect }) => {
    const sshd = await startWatchedSshd();
    await writeFile(sshd.knownHosts, "# A comment, and a blank line\n\n");
    const learn = ["-o", "StrictHostKeyChecking=accept-new", "-o", `HashKnownHosts=${hash}`];
    await output("ssh", [...learn, ...sshd.sshArgs(), "true"]);
    expect(sshd.log()).toContain(LOGIN_ATTEMPT);

    const session = await connect(...sshd.flags(), ...plainApp());
    expect(await session.status()).toMatchObject({ state: "connected" });
  },
);

test.for(["ecdsa", "rsa"] as const)(
  "asks a host with several keys for the %s one it knows",
  async (type, { connect }) => {
    const sshd = await owned(startSshd({ hostKeyTypes: ["ed25519", type] }));
    await writeFile(
      sshd.knownHosts,
      `other.example,${hostPattern(sshd)} ${await publicKey(sshd.hostKeys[1])}`,
    );
    const session = await connect(...sshd.flags(), ...plainApp());
    expect(await session.status()).toMatchObject({ state: "connected" });
  },
);

test("refuses an unknown host key before logging in, and shows its fingerprint", async ({ cli }) => {
  const sshd = await startWatchedSshd();
  const forAnotherPort = `[127.0.0.1]:1 ${await publicKey(sshd.hostKeys[0])}`;
  await writeFile(sshd.knownHosts, forAnotherPort);
  const shown = await fingerprint(sshd.hostKeys[0]);

  expect(await refusalBeforeLogin(cli, sshd)).toMatchObject(
    failure("host_key_unknown", shown, { fingerprint: shown }),
  );
  expect(await readFile(sshd.knownHosts, "utf8")).toBe(forAnotherPort);
});

test("refuses a changed host key before logging in, and shows its fingerprint", async ({ cli }) => {
  const sshd = await startWatchedSshd();
  await writeFile(sshd.knownHosts, `${hostPattern(sshd)} ${await publicKey(await strangerKey())}`);
  const shown = await fingerprint(sshd.hostKeys[0]);
  expect(await refusalBeforeLogin(cli, sshd)).toMatchObject(
    failure("host_key_mismatch", shown, { fingerprint: shown }),
  );
});

test("refuses a revoked host key, though another line lists it", async ({ cli }) => {
  const sshd = await startWatchedSshd();
  await appendFile(sshd.knownHosts, `@revoked * ${await publicKey(sshd.hostKeys[0])}`);
  expect(await refusalBeforeLogin(cli, sshd)).toMatchObject(failure("host_key_mismatch", /revoked/));
});

test("--ssh-host-key admits the key with that fingerprint and no other", async ({ cli, connect }) => {
  const sshd = await startWatchedSshd();
  await writeFile(sshd.knownHosts, "");
  const wrongPin = ["--ssh-host-key", await fingerprint(await strangerKey())];
  expect(await refusalBeforeLogin(cli, sshd, ...wrongPin)).toMatchObject(failure("host_key_mismatch"));

  const session = await connect(
    ...sshd.flags(),
    "--ssh-host-key",
    await fingerprint(sshd.hostKeys[0]),
    ...plainApp(),
  );
  expect(await session.status()).toMatchObject({ state: "connected" });
});

test.for(["AllowStreamLocalForwarding no", "AllowTcpForwarding no"])(
  "forwards X11 instead when the server says %s",
  async (setting, { connect }) => {
    const sshd = await owned(startSshd({ config: [setting] }));
    const session = await connect(...sshd.flags(), ...plainApp());
    expect(session.connected).toMatchObject({ display_host: "local" });
    expect(await session.display.windows("xlogo")).toHaveLength(1);
  },
);

test("needs no X11 forwarding when the display is on the host, and names the setting when it is not", async ({
  cli,
  connect,
}) => {
  const sshd = await owned(startSshd({ config: ["X11Forwarding no"] }));
  expect((await connect(...sshd.flags(), ...plainApp())).connected).toMatchObject({ display_host: "remote" });

  const { error } = await cli.run(["connect", ...sshd.flags(), ...plainApp(), "--display-host", "local"]);
  expect(error?.code).toBe("display_unavailable");
  expect(`${error?.message} ${error?.hint}`).toContain("X11Forwarding");
});

test("names the setting that keeps it from a desktop's socket", async ({ cli }) => {
  const sshd = await owned(startSshd({ config: ["AllowStreamLocalForwarding no"] }));
  const desktop = await openDesktop();
  const { error } = await cli.run(["connect", ...sshd.flags(), ...desktop.flags]);
  expect(error?.code).toBe("display_unavailable");
  expect(`${error?.message} ${error?.hint}`).toContain("AllowStreamLocalForwarding");
});
