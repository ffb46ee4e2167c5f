import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { planHops, type SshRequest } from "../../../src/host/ssh/hops.ts";
import { fc } from "../../seeded.ts";

const home = mkdtempSync("/tmp/rig-ssh-config-");
afterAll(() => rmSync(home, { recursive: true }));
const config = join(home, ".ssh/config");
const env = { HOME: home, PATH: process.env.PATH as string, SSH_AUTH_SOCK: "/run/agent", PLACE: "/place" };

function write(text: string, path = config) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const plan = (request: SshRequest) =>
  planHops({ ssh_config: config, ...request }, { cwd: home, env, umask: 0o22 }, new AbortController().signal);

/** `ssh -G` fills in the tokens of some paths, so that of the others is left to the tests below. */
async function expectSameAsSsh(request: SshRequest) {
  const { host, user, port } = request;
  const flags = [...(user ? ["-l", user] : []), ...(port ? ["-p", String(port)] : [])];
  const { stdout, stderr } = spawnSync("ssh", ["-G", "-T", "-F", config, ...flags, host], { env });
  const all = (keyword: string) =>
    [...String(stdout).matchAll(new RegExp(`^${keyword} (.*)`, "gm"))].map(([, value]) => value);
  expect(all("hostname"), String(stderr)).toHaveLength(1);
  const chosen = (keyword: string) => all(keyword).filter((value) => !value.includes("/.ssh/"));

  const hops = await plan(request);
  const { keys, trust, settings, proxyCommand, ...hop } = hops[hops.length - 1];
  const jumps = hops.slice(0, -1).map(({ settings: { asked } }) => asked);
  expect({
    name: [hop.host, String(hop.port), hop.user],
    keys: keys.configured,
    filesOnly: keys.filesOnly,
    agent: keys.agent ?? "none",
    knownHosts: trust.userFiles.filter((path) => !path.includes("/.ssh/")).join(" "),
    alias: settings.line("hostkeyalias") && trust.name,
    jumps: jumps
      .map(({ user, host, port }) => `${user ? `${user}@` : ""}${host}${port ? `:${port}` : ""}`)
      .join(),
    proxyCommand: proxyCommand && settings.line("proxy")?.rest,
  }).toEqual({
    name: [...all("hostname"), ...all("port"), ...all("user")],
    keys: chosen("identityfile"),
    filesOnly: all("identitiesonly")[0] === "yes",
    agent: (all("identityagent")[0] ?? "SSH_AUTH_SOCK").replace("SSH_AUTH_SOCK", env.SSH_AUTH_SOCK),
    knownHosts: chosen("userknownhostsfile")
      .join()
      .replace(/^none$/, ""),
    alias: all("hostkeyalias")[0],
    jumps: all("proxyjump").join(),
    proxyCommand: all("proxycommand")[0],
  });
}

const HEADINGS = [
  ...["Host *", "Host web", "Host web db1", "Host db? !db2", "Host *.example", "Host WEB", "host=w*"],
  ...['Host "web" # note', "Host !web", "Host web,db1", "Match all", "Match host *.example,db1"],
  ...["Match originalhost web", "Match user ann", "Match !user ann host db*", "Match final"],
  ...["Match final host *.example", "Match canonical all", "Match localuser *", 'Match exec "test %p = 22"'],
];
const SETTINGS = [
  ...["HostName %h.example", "Hostname = Real.Example", "HOSTNAME 192.0.2.7", "HostName db1", "User ann"],
  ...['user="bo b"', "\tPort 2222 # note", "Port=22", "IdentityFile /keys/a", 'IdentityFile "/my keys/b"'],
  ...["IdentityFile /my\\ keys/c", "IdentitiesOnly yes", "IdentitiesOnly no", "IdentityAgent none"],
  ...["IdentityAgent SSH_AUTH_SOCK", `IdentityAgent \${PLACE}/%r@%h:%p`, "HostKeyAlias Shared"],
  ...["UserKnownHostsFile /k/%k /k/%n-%C", "UserKnownHostsFile none", "ProxyCommand nc %h %p # kept"],
  ...["ProxyCommand none", "ProxyJump none", "ProxyJump gate", "ProxyJump cy@gate:2200,gate2", "", "# note"],
  ...["Include parts/*.conf", "Include ~/.ssh/parts/b.conf absent", "ForwardAgent yes"],
];

test("any mix of blocks and settings gives what ssh -G gives", async () => {
  const lines = (maxLength: number, settings: string[]) =>
    fc.array(fc.oneof(fc.constantFrom(...HEADINGS), { weight: 2, arbitrary: fc.constantFrom(...settings) }), {
      maxLength,
      size: "max",
    });
  const flat = SETTINGS.filter((line) => !line.startsWith("Include"));
  const request = fc.record({
    host: fc.constantFrom("web", "Web", "db1", "db2", "a.example"),
    user: fc.constantFrom(undefined, undefined, "ann"),
    port: fc.constantFrom(undefined, undefined, 2022),
  });
  const ending = fc.constantFrom("\n", "\r\n");
  await fc.assert(
    fc.property(lines(24, SETTINGS), lines(4, flat), lines(4, flat), ending, request, (...given) => {
      const [main, a, b, end, asked] = given;
      write(["Host gate*", "ProxyJump none", "Host *", ...main].join(end));
      write(a.join(end), join(home, ".ssh/parts/a.conf"));
      write(b.join(end), join(home, ".ssh/parts/b.conf"));
      return expectSameAsSsh(asked);
    }),
    { numRuns: 100 },
  );
});

test("tokens are filled into keys' paths and commands", async () => {
  write("HostName %h.example\nUser ann\nIdentityFile ~/%r/%n%%\nProxyCommand relay %h %p %r $HOME");
  expect(await plan({ host: "web" })).toMatchObject([
    { keys: { configured: [`${home}/ann/web%`] }, proxyCommand: "relay web.example 22 ann $HOME" },
  ]);
  await expect(plan({ host: "web", user: "$(id)" })).rejects.toThrow("not safe");
});

test.for(["\r\n", "\r"])("a byte order mark and %j as line ends change nothing", async (end) => {
  write(`\ufeff# Mine${end}Host web${end}User ann${end}ProxyCommand relay${end}`);
  expect(await plan({ host: "web" })).toMatchObject([{ name: "ann@web:22", proxyCommand: "relay" }]);
});

test("the first jump host is reached as its own settings say, and --ssh-jump wins", async () => {
  write(
    "Host web\nProxyJump b,c\nHost b\nProxyJump a\nHost c\nProxyJump unused\nPort 2200\nHost *\nUser ann",
  );
  const way = async (ssh_jump?: string) => (await plan({ host: "web", ssh_jump })).map(({ name }) => name);
  expect(await way()).toEqual(["ann@a:22", "ann@b:22", "ann@c:2200", "ann@web:22"]);
  expect(await way("ssh://bo@[::1]:2022")).toEqual(["bo@[::1]:2022", "ann@web:22"]);
  expect(await way("none")).toEqual(["ann@web:22"]);
});

test.for([
  ["Prot 22", "config:1"],
  ["\nPort 70000", "config:2"],
  ['User "ann', "quote"],
  ["HostName", "value"],
  [`IdentityAgent \${UNSET}/agent`, "UNSET"],
  ["Include config", "nested"],
  [Array.from({ length: 101 }, (_, key) => `IdentityFile /${key}`).join("\n"), "config:101"],
])("like ssh, it refuses %j, and says where", async ([text, words]) => {
  write(text);
  expect(spawnSync("ssh", ["-G", "-F", config, "web"], { env }).status).toBe(255);
  await expect(plan({ host: "web" })).rejects.toThrow(words);
});

test("it refuses jumps in a circle, and a file that others can write to", async () => {
  write("ProxyJump gate");
  await expect(plan({ host: "web" })).rejects.toThrow("circle");
  chmodSync(config, 0o666);
  await expect(plan({ host: "web", ssh_config: undefined })).rejects.toThrow("another account");
});

test.for(["45", "2m", "1H30m5", "1w2d", "none"])("ConnectTimeout %s is as long as for ssh", async (time) => {
  write(`ConnectTimeout ${time}`);
  const [{ settings }] = await plan({ host: "web" });
  expect(String(spawnSync("ssh", ["-G", "-F", config, "web"], { env }).stdout)).toContain(
    `\nconnecttimeout ${settings.seconds("connecttimeout") ?? "none"}\n`,
  );
});

test("it refuses a pattern that runs backwards, and files that include each other without end", async () => {
  write("Include [z-a]");
  await expect(plan({ host: "web" })).rejects.toMatchObject({ code: "usage" });
  for (let depth = 0; depth < 12; depth++)
    write(`Include ${`${depth + 1} `.repeat(20)}`, join(home, `.ssh/${depth}`));
  write("Include 0");
  await expect(plan({ host: "web" })).rejects.toThrow("files are included");
});

test("an account without a name, as in a container, can read a configuration", () => {
  write("IdentityFile /keys/%i");
  const hops = JSON.stringify(new URL("../../../src/host/ssh/hops.ts", import.meta.url));
  const script = `const { planHops } = await import(${hops});
    const [{ keys }] = await planHops({ host: "web", ssh_config: "${config}" }, { cwd: "/", env: { HOME: "/" } });
    console.log(keys.configured[0]);`;
  const node = [process.execPath, "--input-type=module", "-e", script];
  const { stdout, stderr } = spawnSync("unshare", ["--map-user=54321", ...node]);
  expect(String(stdout), String(stderr)).toBe("/keys/54321\n");
});
