import { existsSync } from "node:fs";
import { copyFile, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Cli, CliOptions } from "../rig/cli.ts";
import { output, start } from "../rig/programs.ts";
import { makeKey, type Sshd, startSshd } from "../rig/sshd.ts";
import { until } from "../rig/until.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";

const PASSPHRASE = "öpen sesame";
const withoutKey = (sshd: Sshd) =>
  sshd.flags().filter((flag) => ![sshd.clientKey, "--ssh-key"].includes(flag));
const authorize = async (sshd: Sshd, key: string) =>
  writeFile(sshd.authorizedKeys, await readFile(`${key}.pub`));

/** Only the host can tell that it has no such app, and no display has to start for that. */
const logIn = (cli: Cli, flags: string[], options?: CliOptions) =>
  cli.run(["connect", ...flags, "--application", "absent"], options);
const success = { error: { message: expect.stringContaining("absent was not found on") } };

async function startAgent(...keys: string[]) {
  const env = { PATH: process.env.PATH, SSH_AUTH_SOCK: join(await scratch(), "agent") };
  await owned(Promise.resolve(start("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK])));
  await until(() => existsSync(env.SSH_AUTH_SOCK));
  await output("ssh-add", keys, { env });
  return env;
}

async function homeWith(files: Record<string, string>) {
  const HOME = await scratch();
  await mkdir(join(HOME, ".ssh"));
  for (const [name, text] of Object.entries(files)) await writeFile(join(HOME, ".ssh", name), text);
  return HOME;
}

test.for([
  ["ed25519", "RFC4716"],
  ...["ecdsa", "rsa"].flatMap((type) => ["RFC4716", "PEM", "PKCS8"].map((format) => [type, format])),
])("logs in with a %s key in the format %s, open or locked", async ([type, format], { cli, sshd }) => {
  const size = { ecdsa: ["-b", "521"], rsa: ["-b", "2048"] }[type] ?? [];
  const key = await makeKey(join(await scratch(), "it's my $(key)"), type as "rsa", "-m", format, ...size);
  await authorize(sshd, key);
  await rm(`${key}.pub`);
  const flags = [...withoutKey(sshd), "--ssh-key", key];
  expect(await logIn(cli, flags)).toMatchObject(success);

  await output("ssh-keygen", ["-p", "-f", key, "-m", format, "-a", "1", "-N", PASSPHRASE]);
  // As it is after being pasted into a Windows editor.
  await writeFile(key, `\ufeff${(await readFile(key, "utf8")).replaceAll("\n", " \r\n  ")}`);
  expect(await logIn(cli, [...flags, "--password-stdin"], { input: PASSPHRASE })).toMatchObject(success);
});

test("logs in with a locked Ed25519 key that OpenSSL made", async ({ cli, sshd }) => {
  const key = join(await scratch(), "key.pem");
  const pass = `pass:${PASSPHRASE}`;
  await output("openssl", ["genpkey", "-algorithm", "ed25519", "-aes256", "-pass", pass, "-out", key]);
  const der = await output("openssl", ["pkey", "-in", key, "-passin", pass, "-pubout", "-outform", "DER"]);
  const blob = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), der.subarray(-32)]);
  await writeFile(sshd.authorizedKeys, `ssh-ed25519 ${blob.toString("base64")}\n`);
  const flags = [...withoutKey(sshd), "--ssh-key", key];
  expect(await logIn(cli, flags)).toMatchObject(failure("auth_failed", key, { reason: "secret_needed" }));
  expect(await logIn(cli, [...flags, "--password-stdin"], { input: PASSPHRASE })).toMatchObject(success);
});

test("the default keys are tried, and a damaged or locked one is not in the way", async ({ cli, sshd }) => {
  const HOME = await homeWith({ id_ecdsa: "not a key" });
  await makeKey(join(HOME, ".ssh/id_ed25519"), "ed25519", "-N", PASSPHRASE, "-a", "1");
  await authorize(sshd, await makeKey(join(HOME, ".ssh/id_rsa"), "rsa", "-b", "2048"));
  await copyFile(sshd.knownHosts, join(HOME, ".ssh/known_hosts"));
  expect(await logIn(cli, sshd.flags().slice(0, 6), { env: { HOME } })).toMatchObject(success);
});

test.for(["ed25519", "ecdsa", "rsa"] as const)(
  "the caller's agent signs with %s",
  async (type, { cli, sshd }) => {
    const key = await makeKey(join(await scratch(), "key"), type, ...(type === "rsa" ? ["-b", "2048"] : []));
    await authorize(sshd, key);
    const env = await startAgent(sshd.clientKey, key);
    expect(await logIn(cli, withoutKey(sshd), { env })).toMatchObject(success);
    expect(await logIn(cli, withoutKey(sshd))).toMatchObject(failure("auth_failed", /no key/));
  },
);

test("IdentitiesOnly picks one of an agent's many keys, by its public half", async ({ cli }) => {
  const sshd = await owned(startSshd({ config: ["MaxAuthTries 2"] }));
  const others = await Promise.all(["a", "b", "c"].map((name) => makeKey(join(sshd.folder, name))));
  const { SSH_AUTH_SOCK } = await startAgent(...others, sshd.clientKey);
  await rm(sshd.clientKey);
  const config = `IdentityAgent ${SSH_AUTH_SOCK}\n`;
  expect(await logIn(cli, withoutKey(sshd), { env: { HOME: await homeWith({ config }) } })).toMatchObject(
    failure("auth_failed", "MaxAuthTries", { reason: "too_many_keys" }),
  );
  const HOME = await homeWith({ config: `${config}IdentitiesOnly yes\nIdentityFile ${sshd.clientKey}.pub` });
  expect(await logIn(cli, withoutKey(sshd), { env: { HOME } })).toMatchObject(success);
});

test("certificates and security keys are named as what is not supported", async ({ cli }) => {
  const sshd = await owned(startSshd());
  const authority = await makeKey(join(sshd.folder, "authority"));
  const trust = `cert-authority ${await readFile(`${authority}.pub`)}`;
  await output("ssh-keygen", ["-s", authority, "-I", "ann", "-n", sshd.user, `${sshd.clientKey}.pub`]);
  await writeFile(sshd.authorizedKeys, trust);
  await output("ssh", [...sshd.sshArgs(), "true"]);
  expect(await logIn(cli, sshd.flags())).toMatchObject(failure("auth_failed", "-cert.pub is a certificate"));
  expect(await logIn(cli, withoutKey(sshd), { env: await startAgent(sshd.clientKey) })).toMatchObject(
    failure("auth_failed", "(in ssh-agent) is a certificate"),
  );

  const type = "sk-ssh-ed25519@openssh.com";
  const blob = Buffer.from(`\0\0\0\x1a${type}\0\0\0\x20${"k".repeat(32)}\0\0\0\x04ssh:`);
  const HOME = await homeWith({ "id_ed25519_sk.pub": `${type} ${blob.toString("base64")}` });
  expect(await logIn(cli, withoutKey(sshd), { env: { HOME } })).toMatchObject(
    failure("auth_failed", "security key"),
  );

  await writeFile(sshd.knownHosts, `@${trust.replace(" ", " * ")}`);
  expect(await logIn(cli, sshd.flags())).toMatchObject(failure("host_key_unknown", "host certificates"));
});
