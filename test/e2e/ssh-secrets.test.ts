import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { type Account, oneTimeCode } from "../rig/account.ts";
import type { Cli } from "../rig/cli.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { output } from "../rig/programs.ts";
import { type Connected, Session } from "../rig/session.ts";
import { makeKey, type Sshd, startSshd } from "../rig/sshd.ts";
import { onTerminal } from "../rig/terminal.ts";
import { plainApp } from "./apps.ts";
import { failure, owned, test } from "./fixtures.ts";

const PASSWORD = "pässword with 'spaces' $1";
const needsSecret = failure("auth_failed", /needs/, { reason: "secret_needed" });

async function askingSshd(method: "Password" | "KbdInteractive", account: Account = {}, ...config: string[]) {
  const sshd = await owned(
    startSshd({
      config: [`${method}Authentication yes`, ...config],
      account: { password: PASSWORD, ...account },
    }),
  );
  if (config.length === 0) await writeFile(sshd.authorizedKeys, "");
  return sshd;
}

const count = (sshd: Sshd, pattern: RegExp) => sshd.log().match(pattern)?.length ?? 0;
const refusals = (sshd: Sshd) => count(sshd, /^Failed (password|keyboard-interactive)/gm);

const connectWith = (cli: Cli, flags: string[], input: string) =>
  owned(Session.connect(cli, [...flags, ...plainApp(), "--password-stdin"], { input }));

const terminal = (cli: Cli, ...args: string[]) => owned(Promise.resolve(onTerminal(cli, args)));

async function storedText(cli: Cli) {
  const entries = await readdir(cli.folder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  return (await Promise.all(files.map((file) => readFile(join(file.parentPath, file.name), "utf8")))).join();
}

test.for(["Password", "KbdInteractive"] as const)(
  "%s: a password is given once, serves after a cut link, and is not stored",
  async (method, { cli }) => {
    const sshd = await askingSshd(method);
    const link = await owned(startLink(sshd.port, UNSHAPED));
    const session = await connectWith(cli, sshd.flags(link.port), `${PASSWORD}\r\n`);
    link.cut();
    await session.screenshot();
    await session.ok("files", "list");
    await cli.ok(session.args("reconnect", "--password-stdin"), { input: PASSWORD });
    expect(refusals(sshd)).toBe(0);
    expect(await storedText(cli)).not.toContain("with 'spaces'");
  },
);

test("a missing or wrong password is named, and is sent once at the most", async ({ cli }) => {
  const sshd = await askingSshd("Password");
  const connect = ["connect", ...sshd.flags(), ...plainApp()];
  expect(await cli.run(connect)).toMatchObject(needsSecret);
  expect(await cli.run([...connect, "--password-stdin"], { input: "wrong\n" })).toMatchObject(
    failure("auth_failed", /wrong/, { reason: "refused" }),
  );
  expect(refusals(sshd)).toBe(1);
});

test("a password on the command line is refused, and not repeated", async ({ cli }) => {
  for (const flags of [
    ["--host", "127.0.0.1", "--password=hunter2"],
    ["--host", "ann:hunter2@127.0.0.1"],
  ]) {
    const result = await cli.run(["connect", ...flags, ...plainApp()]);
    expect(result).toMatchObject(failure("usage", /password/));
    expect(JSON.stringify(result)).not.toContain("hunter2");
  }
});

test("a password that has been changed is tried once, and reconnect takes the new one", async ({ cli }) => {
  const sshd = await askingSshd("Password");
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const session = await connectWith(cli, sshd.flags(link.port), PASSWORD);
  await sshd.setPassword?.("new");
  link.cut();
  await expect
    .poll(() => session.status())
    .toMatchObject({ reason: expect.stringMatching(/needs a password/) });
  const connections = count(sshd, /^Connection from/gm);
  for (let tries = 0; tries < 2; tries++) expect((await session.run("screenshot")).ok).toBe(false);
  expect(count(sshd, /^Connection from/gm)).toBe(connections);
  expect(await session.run("reconnect")).toMatchObject(needsSecret);

  await cli.ok(session.args("reconnect", "--password-stdin"), { input: "new\n" });
  link.cut();
  await session.screenshot();
  expect(refusals(sshd)).toBe(1);
});

test("a one-time code is never sent again, and a session gets by on the one login", async ({ cli }) => {
  const both = "AuthenticationMethods publickey,keyboard-interactive";
  const sshd = await askingSshd("KbdInteractive", { wantsCode: true }, both);
  // Slow enough that pixels would get a connection of their own.
  const link = await owned(startLink(sshd.port, { ...UNSHAPED, roundTripMs: 8 }));
  const session = await connectWith(cli, sshd.flags(link.port), `${PASSWORD}\n${oneTimeCode(0)}\n`);
  await session.ok("files", "list");
  link.cut();
  await expect.poll(() => session.status()).toMatchObject({ reason: expect.stringMatching(/one-time code/) });
  expect(count(sshd, /^Connection from/gm)).toBe(1);

  const person = await terminal(cli, ...session.args("reconnect"));
  await person.answer("One-time password", `${oneTimeCode(1)}\r`);
  expect(await person.result()).toMatchObject({ status: 0, data: { state: "connected" } });
  expect(person.shown()).not.toMatch(/Password:/);
  await session.screenshot();
  expect(refusals(sshd)).toBe(0);
});

test("on a terminal it asks about the host, then for a password, which does not show", async ({ cli }) => {
  const sshd = await askingSshd("Password");
  const key = (await readFile(sshd.knownHosts, "utf8")).split(" ")[2];
  await writeFile(sshd.knownHosts, "# no line end");
  const person = await terminal(cli, "connect", ...sshd.flags(), ...plainApp(), "--password-stdin");
  await person.answer("(yes/no/[fingerprint])?", "y\r");
  await person.answer("Please type 'yes'", "yes\r");
  await person.answer("'s password:", "mistyped\r");
  await person.answer("try again", `${PASSWORD}x\x7f\r`);
  const { data, status } = await person.result<Connected>();
  expect(status).toBe(0);
  await cli.ok(["disconnect", "--force", "--session", data?.session as string]);
  expect(person.shown()).not.toMatch(/mistyped|spaces/);
  const found = await output("ssh-keygen", ["-F", `[127.0.0.1]:${sshd.port}`, "-f", sshd.knownHosts]);
  expect(String(found)).toContain(key);
});

test("a no leaves the host unknown, and Ctrl+C leaves the terminal as it was", async ({ cli }) => {
  const sshd = await askingSshd("Password");
  const interrupted = await terminal(cli, "connect", ...sshd.flags(), ...plainApp());
  await interrupted.answer("'s password:", "half\x03");
  expect(await interrupted.result()).toEqual({ status: 130 });
  expect(interrupted.shown()).toMatch(/ icanon .* echo /);

  await writeFile(sshd.knownHosts, "");
  const wary = await terminal(cli, "connect", ...sshd.flags(), ...plainApp());
  await wary.answer("fingerprint])?", "no\r");
  expect(await wary.result()).toMatchObject(failure("host_key_unknown"));
  expect(await readFile(sshd.knownHosts, "utf8")).toBe("");
});

test("a key's passphrase is asked for once, and never goes to the server", async ({ cli }) => {
  const sshd = await askingSshd("Password");
  const key = await makeKey(join(sshd.folder, "locked"), "ed25519", "-N", "open sesame", "-a", "1");
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const flags = [
    ...sshd.flags(link.port).map((flag) => (flag === sshd.clientKey ? key : flag)),
    ...plainApp(),
  ];
  const piped = (input: string) => cli.run(["connect", ...flags, "--password-stdin"], { input });
  expect(await piped("open sesame")).toMatchObject(needsSecret);
  await writeFile(sshd.authorizedKeys, await readFile(`${key}.pub`));
  expect(await piped("open sesam")).toMatchObject(
    failure("auth_failed", key, { reason: "wrong_passphrase" }),
  );
  expect(refusals(sshd)).toBe(0);

  const person = await terminal(cli, "connect", ...flags);
  await person.answer("Enter passphrase", "open sesame\r");
  const session = ["--session", (await person.result<Connected>()).data?.session as string];
  link.cut();
  await cli.ok(["screenshot", ...session]);
  await cli.ok(["disconnect", "--force", ...session]);
});
