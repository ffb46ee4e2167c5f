import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { type Account, disguise } from "./account.ts";
import { locate, makeScratch, output, removeScratch, start } from "./programs.ts";
import { until } from "./until.ts";

/** The stand-alone server, where Debian puts it. */
export const SFTP_SERVER = "/usr/lib/openssh/sftp-server";

export type KeyType = "ed25519" | "ecdsa" | "rsa";

export interface SshdOptions {
  /** sshd_config lines, which win over the rig's own. */
  config?: string[];
  /** Variables of every login. */
  env?: Record<string, string>;
  hostKeyTypes?: KeyType[];
  /** The command line of the SFTP subsystem, or null for none. */
  sftp?: string | null;
  account?: Account;
  /** The only X displays of this machine that a login finds, such as ":5". By default it finds them all. */
  displays?: string[];
}

export interface Sshd {
  port: number;
  pid: number;
  user: string;
  folder: string;
  /** The HOME of every login. */
  home: string;
  clientKey: string;
  authorizedKeys: string;
  knownHosts: string;
  /** Paths of the private host keys; each has a `.pub` beside it. */
  hostKeys: string[];
  log(): string;
  /** Only for a server with an `account`. */
  setPassword?(password: string): Promise<void>;
  /** The host flags of `connect`. Pass a link's port to go through that link. */
  flags(port?: number): string[];
  /** Options and destination for OpenSSH's own client. */
  sshArgs(port?: number): string[];
  stop(): Promise<void>;
}

export async function makeKey(path: string, type: KeyType = "ed25519", ...options: string[]) {
  await output("ssh-keygen", ["-q", "-t", type, "-N", "", "-C", "rig", "-f", path, ...options]);
  return path;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Gives a command a folder of X sockets of its own, with links to those that are `shown`. */
function hidingDisplays(command: string[], shown: string[], folder: string): string[] {
  const sockets = "/tmp/.X11-unix";
  const steps = [
    `mkdir -p -m 1777 ${sockets} ${folder}/sockets`,
    `mount --bind ${sockets} ${folder}/sockets`,
    `mount -t tmpfs -o mode=1777 none ${sockets}`,
    ...shown.map((name) => `ln -s ${folder}/sockets/X${name.slice(1)} ${sockets}`),
    'exec "$@"',
  ];
  const rights = userInfo().uid === 0 ? [] : ["--map-current-user", "--keep-caps"];
  return [locate("unshare"), ...rights, "--mount", "sh", "-c", steps.join(" && "), "sh", ...command];
}

export async function startSshd(options: SshdOptions = {}): Promise<Sshd> {
  const { config = [], env = {}, hostKeyTypes = ["ed25519"], sftp = "internal-sftp" } = options;
  const { username: user, uid } = userInfo();
  const folder = await makeScratch("sshd");
  const home = join(folder, "home");
  const authorizedKeys = join(folder, "authorized_keys");
  const knownHosts = join(folder, "known_hosts");
  await mkdir(home);
  if (uid === 0) await mkdir("/run/sshd", { recursive: true, mode: 0o755 });

  const clientKey = await makeKey(join(folder, "client_key"));
  await writeFile(authorizedKeys, await readFile(`${clientKey}.pub`));
  const hostKeys = await Promise.all(hostKeyTypes.map((type) => makeKey(join(folder, `host_${type}`), type)));
  const publicKeys = await Promise.all(hostKeys.map((key) => readFile(`${key}.pub`, "utf8")));
  // Any port, so that the same file serves through a link.
  await writeFile(knownHosts, publicKeys.map((key) => `[127.0.0.1]:* ${key}`).join(""));

  const account = options.account && (await disguise(folder, home, options.account));
  // Without PAM, sshd refuses even a key to an account whose password is locked.
  const usesPam = account || (uid === 0 && /^root:!/m.test(await readFile("/etc/shadow", "utf8")));
  const port = await freePort();
  const variables = Object.entries({ HOME: home, LANG: "C.UTF-8", ...env });
  const lines = [
    `Port ${port}`,
    ...config,
    "ListenAddress 127.0.0.1",
    "AddressFamily inet",
    ...hostKeys.map((key) => `HostKey ${key}`),
    `AuthorizedKeysFile ${authorizedKeys}`,
    "PidFile none",
    "StrictModes no",
    `UsePAM ${usesPam ? "yes" : "no"}`,
    "PermitRootLogin yes",
    "PasswordAuthentication no",
    "KbdInteractiveAuthentication no",
    "PermitUserRC no",
    "X11Forwarding yes",
    "LogLevel VERBOSE",
    ...(sftp ? [`Subsystem sftp ${sftp}`] : []),
    `SetEnv ${variables.map(([name, value]) => JSON.stringify(`${name}=${value}`)).join(" ")}`,
  ];
  await writeFile(join(folder, "sshd_config"), `${lines.join("\n")}\n`);

  const command = [locate("sshd"), "-D", "-e", "-f", join(folder, "sshd_config")];
  const [file = "", ...args] = options.displays ? hidingDisplays(command, options.displays, folder) : command;
  const server = start(file, args, { env: { ...process.env, ...account?.env } });
  const log = () => server.printed().stderr;
  await until(() => log().includes("Server listening") || server.child.exitCode !== null);
  if (server.child.exitCode !== null) {
    await removeScratch(folder);
    throw new Error(`sshd did not start: ${log()}`);
  }

  return {
    port,
    pid: server.child.pid as number,
    user,
    folder,
    home,
    clientKey,
    authorizedKeys,
    knownHosts,
    hostKeys,
    log,
    setPassword: account?.setPassword,
    flags: (through = port) => [
      ...["--host", "127.0.0.1", "--port", String(through), "--user", user],
      ...["--ssh-key", clientKey, "--ssh-known-hosts", knownHosts],
    ],
    sshArgs: (through = port) => [
      ...["-F", "none", "-p", String(through), "-i", clientKey, "-o", `UserKnownHostsFile=${knownHosts}`],
      ...["-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes", "-o", "UpdateHostKeys=no", `${user}@127.0.0.1`],
    ],
    async stop() {
      await server.stop();
      await account?.tidy();
      await removeScratch(folder);
    },
  };
}
