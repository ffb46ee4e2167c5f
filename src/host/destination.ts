import type { Caller } from "../protocol/messages.ts";
import type { Host } from "./host.ts";
import { requireLinux } from "./local/linux-only.ts";
import { LocalHost } from "./local/local-host.ts";
import { planHops, type SshRequest } from "./ssh/hops.ts";
import type { Attendant, Keyring } from "./ssh/keyring.ts";
import { SshHost } from "./ssh/ssh-host.ts";

/** All that it takes to reach a host again, but for secrets. It is plain data, which session records keep. */
export interface Destination {
  caller: Caller;
  /** Left out for this machine. */
  ssh?: SshRequest;
  /** The VNC or RDP server of a session that has no host: neither SSH nor this machine. */
  endpointOnly?: string;
  /** The public keys that the first login trusted, which `reach` fills in. They hold for the later ones. */
  hostKeys?: Record<string, string>;
}

/** Without an attendant, a login that needs an answer fails as `auth_failed`, with the reason `secret_needed`. */
export async function reach(
  destination: Destination,
  keyring: Keyring,
  attendant: Attendant | undefined,
  signal: AbortSignal,
): Promise<Host> {
  const { caller, ssh } = destination;
  if (!ssh) {
    requireLinux("--local", "Name a Linux machine with --host.");
    return new LocalHost(caller);
  }
  const env = { ...(attendant?.environment ?? keyring.environment), ...caller.env };
  // The configuration is read each time, since the way to a host may depend on where a laptop is.
  const hops = await planHops(ssh, { ...caller, env }, signal);
  const steps = hops.map(({ name, proxyCommand }) => (proxyCommand ? `${name} (by ProxyCommand)` : name));
  attendant?.report?.("config", `${ssh.host} is ${steps.reverse().join(", behind ")}.`);
  destination.hostKeys ??= {};
  const host = await SshHost.connect({ hops, keyring, hostKeys: destination.hostKeys }, attendant, signal);
  keyring.environment = env;
  return host;
}
