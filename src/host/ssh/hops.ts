import { join } from "node:path";
import { callerPath } from "../../protocol/caller-paths.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Caller } from "../../protocol/messages.ts";
import { endpoint, parseAddress } from "./address.ts";
import { unsupportedLine } from "./config/lines.ts";
import { readConfig } from "./config/read.ts";
import type { Address, Settings } from "./config/settings.ts";
import type { TrustOptions } from "./host-trust.ts";
import type { KeyOptions } from "./identities.ts";
import { knownName } from "./known-hosts.ts";
import { defaultAgent, systemFolder } from "./platform.ts";

/** The host flags, as they were given. */
export interface SshRequest extends Address {
  ssh_key?: string;
  ssh_known_hosts?: string;
  ssh_host_key?: string;
  ssh_config?: string;
  ssh_jump?: string;
}

/** One SSH server on the way to a host, the host included, with all that the flags and files say of it. */
export interface Hop extends Required<Address> {
  /** As it was asked for, which stays the same when its address changes. */
  alias: string;
  /** Such as `ann@build.example:22`. */
  name: string;
  isJump: boolean;
  proxyCommand?: string;
  trust: TrustOptions;
  keys: KeyOptions;
  settings: Settings;
}

const MAX_HOPS = 10;
const DEFAULT_KEYS = ["id_ed25519", "id_ecdsa", "id_rsa", "id_ed25519_sk", "id_ecdsa_sk"];

/** The servers to log in to, in order. */
export async function planHops(request: SshRequest, caller: Caller, signal: AbortSignal): Promise<Hop[]> {
  const hops: Hop[] = [];
  let jumps = request.ssh_jump === undefined ? undefined : parseJumps(request.ssh_jump, "--ssh-jump");
  for (let asked: Address | undefined = request; asked; ) {
    if (hops.length === MAX_HOPS) {
      throw new RdpError(
        "usage",
        `The way to ${request.host} has over ${MAX_HOPS} hops, or goes round in a circle at ${asked.host}.`,
        "Give the jump host `ProxyJump none`, above the lines that apply to every host.",
      );
    }
    const settings = await readConfig(asked, request.ssh_config, caller, signal);
    const hop = describe(settings, request, hops.length > 0);
    hops.unshift(hop);
    // Of a list of jumps, only the first is reached in the way that its own settings say.
    const proxy = jumps ? undefined : settings.line("proxy");
    if (proxy?.keyword === "proxyjump")
      jumps = parseJumps(settings.command(proxy, proxy.words.join("")), proxy.source);
    else if (proxy && proxy.rest.toLowerCase() !== "none") {
      if (settings.isOn("proxyusefdpass")) throw unsupportedLine(proxy, "ProxyUseFdpass", "Use ProxyJump");
      hop.proxyCommand = settings.command(proxy, proxy.rest);
    }
    asked = jumps?.pop();
    if (jumps?.length === 0) jumps = undefined;
  }
  return hops;
}

function parseJumps(list: string, where: string): Address[] {
  return list.toLowerCase() === "none" ? [] : list.split(",").map((jump) => parseAddress(jump.trim(), where));
}

function describe(settings: Settings, request: SshRequest, isJump: boolean): Hop {
  const { host, port, user, asked } = settings;
  const refusal = settings.line("refuseconnection");
  if (refusal)
    throw new RdpError("usage", `${refusal.source} refuses ${host}: ${refusal.rest}`, "Name another host.");
  const bound = settings.line("bindinterface");
  if (bound) throw unsupportedLine(bound, "BindInterface", "Use BindAddress");
  return {
    host,
    port,
    user,
    alias: `${asked.host}${asked.port ? `:${asked.port}` : ""}`,
    name: `${user}@${endpoint(settings)}`,
    isJump,
    trust: trustOptions(settings, request, isJump),
    keys: keyOptions(settings, request, isJump),
    settings,
  };
}

function paths(settings: Settings, keyword: string): string[] | undefined {
  const lines = settings.all(keyword);
  if (lines.length === 0) return undefined;
  return lines.flatMap((line) =>
    line.words.filter((word) => word.toLowerCase() !== "none").map((word) => settings.path(line, word)),
  );
}

function trustOptions(settings: Settings, request: SshRequest, isJump: boolean): TrustOptions {
  const { host, port, caller } = settings;
  const files = (keyword: string, usual: string): string[] =>
    paths(settings, keyword) ?? [usual, `${usual}2`].map((path) => callerPath(caller, path));
  const named = request.ssh_known_hosts && callerPath(caller, request.ssh_known_hosts);
  const alias = settings.word("hostkeyalias")?.toLowerCase();
  return {
    name: alias ?? knownName(host, port),
    nameWithoutPort: alias || port === 22 ? undefined : knownName(host, 22),
    userFiles: named ? [named] : files("userknownhostsfile", "~/.ssh/known_hosts"),
    systemFiles: named
      ? []
      : files("globalknownhostsfile", join(systemFolder(caller.env), "ssh_known_hosts")),
    revokedFile: paths(settings, "revokedhostkeys")?.[0],
    pinnedKey: isJump ? undefined : request.ssh_host_key,
    strictness: settings.word("stricthostkeychecking")?.toLowerCase() ?? "ask",
    hashesNames: settings.isOn("hashknownhosts"),
  };
}

function keyOptions(settings: Settings, request: SshRequest, isJump: boolean): KeyOptions {
  const { caller } = settings;
  const named = request.ssh_key && callerPath(caller, request.ssh_key);
  const isAlone = Boolean(named) && !isJump;
  const configured = isAlone ? [] : paths(settings, "identityfile");
  const agent = settings.word("identityagent") ?? "SSH_AUTH_SOCK";
  const variable = /^(?:\$(\w+)|(SSH_AUTH_SOCK))$/.exec(agent);
  return {
    named,
    configured: configured ?? [],
    defaults: configured ? [] : DEFAULT_KEYS.map((name) => callerPath(caller, `~/.ssh/${name}`)),
    certificates: paths(settings, "certificatefile") ?? [],
    agent: variable
      ? (caller.env[variable[1] ?? agent] ?? defaultAgent())
      : paths(settings, "identityagent")?.[0],
    filesOnly: isAlone || settings.isOn("identitiesonly"),
  };
}
