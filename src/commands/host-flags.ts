import { isIP } from "node:net";
import * as z from "zod";
import type { Destination } from "../host/destination.ts";
import { parseAddress } from "../host/ssh/address.ts";
import type { Attendant } from "../host/ssh/keyring.ts";
import type { Caller } from "../protocol/messages.ts";
import type { Call } from "./call.ts";
import { localPath, word } from "./fields.ts";
import { forbid, missing } from "./flag-rules.ts";

const sshFlags = {
  host: word.min(1).max(255).optional().meta({
    placeholder: "name",
    description: "The SSH server: a name, an address or an alias in ~/.ssh/config",
  }),
  port: z.int().min(1).max(65535).optional().describe("Its port (default: as ssh would choose)"),
  user: word
    .min(1)
    .max(255)
    .optional()
    .meta({ placeholder: "name", description: "The account (default: as ssh would choose)" }),
  ssh_key: localPath.optional().describe("The one private key to offer (default: those that ssh would)"),
  ssh_known_hosts: localPath.optional().describe("The file of trusted host keys (default: OpenSSH's)"),
  ssh_host_key: z
    .string()
    .regex(/^SHA256:[A-Za-z0-9+/]{43}$/, "expected a fingerprint as `ssh-keygen -l` prints it, SHA256:…")
    .optional()
    .meta({ placeholder: "SHA256:…", description: "Trust the host key with this fingerprint, and no other" }),
  ssh_config: localPath.optional().describe("The file to read in place of OpenSSH's own two, or `none`"),
  ssh_jump: word.min(1).max(4096).optional().meta({
    placeholder: "hosts",
    description: "Jump hosts as for `ssh -J`, [USER@]HOST[:PORT] with commas between, or `none`",
  }),
};

/** How a command is told which machine to reach. */
export const hostFlags = {
  ...sshFlags,
  local: z.boolean().optional().describe("Use this machine, without SSH"),
};

/** For every command that logs in. */
export const passwordFlag = {
  password: z.string().max(16_384).optional().meta({
    stdin: "only",
    operator: true,
    description: "Read the password, key passphrase or code from standard input, one line for each question",
  }),
};

type HostFlags = z.output<z.ZodObject<typeof hostFlags & typeof passwordFlag>>;

/** The flags of a profile that these overrule, though under another name. */
export function displacedByHost({ host, local }: Pick<HostFlags, "host" | "local">): object {
  if (local) return sshFlags;
  if (host === undefined) return {};
  const hasPort = /:\d+\/?$/.test(host) && !isIP(host.slice(host.lastIndexOf("@") + 1));
  return { local: true, ...(host.includes("@") && { user: true }), ...(hasPort && { port: true }) };
}

export function destinationOf(flags: HostFlags, { env, ...rest }: Caller): Destination {
  // A destination is stored, and the notify command may hold a webhook's secret.
  const { RDPCLI_NOTIFY: _, ...harmless } = env;
  const caller = { ...rest, env: harmless };
  if (flags.local) {
    forbid(flags, { ...sshFlags, ...passwordFlag }, "--local");
    return { caller };
  }
  const named = parseAddress(flags.host ?? missing("--host or --local"), "--host");
  const address = { host: named.host, user: flags.user ?? named.user, port: flags.port ?? named.port };
  return { caller, ssh: { ...z.object(sshFlags).parse(flags), ...address } };
}

/** The caller, as the one who answers a login's questions. */
export async function attendantOf(call: Call, { password }: Pick<HostFlags, "password">): Promise<Attendant> {
  const environment = await call.ask({ text: "", secret: true, wantsEnvironment: true });
  return {
    answers: password?.split(/\r?\n/).filter(Boolean) ?? [],
    ask: (question) => call.ask(question),
    environment: JSON.parse(environment ?? "{}"),
  };
}
