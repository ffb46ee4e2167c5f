import { userInfo } from "node:os";
import { join } from "node:path";
import { callerPath, homeOf } from "../protocol/caller-paths.ts";
import type { Caller } from "../protocol/messages.ts";
import type { Host } from "./host.ts";
import { LocalHost } from "./local/local-host.ts";
import { SshHost } from "./ssh/ssh-host.ts";

/** The host flags, as they were given. */
export interface SshRequest {
  host: string;
  port?: number;
  user?: string;
  ssh_key?: string;
  ssh_known_hosts?: string;
  ssh_host_key?: string;
}

/** All that it takes to reach a host again, but for secrets. It is plain data, which session records keep. */
export interface Destination {
  caller: Caller;
  /** Left out for this machine. */
  ssh?: SshRequest;
}

export async function reach({ caller, ssh }: Destination, signal: AbortSignal): Promise<Host> {
  if (!ssh) return new LocalHost(caller);
  const home = homeOf(caller);
  const options = {
    host: ssh.host,
    port: ssh.port ?? 22,
    user: ssh.user ?? userInfo().username,
    home,
    keyFile: ssh.ssh_key && callerPath(caller, ssh.ssh_key),
    knownHostsFiles: ssh.ssh_known_hosts
      ? [callerPath(caller, ssh.ssh_known_hosts)]
      : [join(home, ".ssh", "known_hosts"), "/etc/ssh/ssh_known_hosts"],
    pinnedKey: ssh.ssh_host_key,
  };
  return SshHost.connect(options, signal);
}
