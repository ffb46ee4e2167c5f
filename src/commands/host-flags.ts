import { z } from "zod";
import type { Destination } from "../host/destination.ts";
import type { Caller } from "../protocol/messages.ts";
import { localPath, word } from "./fields.ts";
import { forbid, missing } from "./flag-rules.ts";

const sshFlags = {
  host: word
    .min(1)
    .max(255)
    .optional()
    .meta({ placeholder: "name", description: "The SSH server's name or address" }),
  port: z.int().min(1).max(65535).optional().describe("Its port (default: 22)"),
  user: word
    .min(1)
    .max(255)
    .optional()
    .meta({ placeholder: "name", description: "The account (default: your own name)" }),
  ssh_key: localPath.optional().describe("A private key without a passphrase (default: ~/.ssh/id_*)"),
  ssh_known_hosts: localPath.optional().describe("The file of trusted host keys (default: OpenSSH's)"),
  ssh_host_key: z
    .string()
    .regex(/^SHA256:[A-Za-z0-9+/]{43}$/, "expected a fingerprint as `ssh-keygen -l` prints it, SHA256:…")
    .optional()
    .meta({ placeholder: "SHA256:…", description: "Trust the host key with this fingerprint, and no other" }),
};

/** How a command is told which machine to reach. */
export const hostFlags = {
  ...sshFlags,
  local: z.boolean().optional().describe("Use this machine, without SSH"),
};

export function destinationOf(flags: z.output<z.ZodObject<typeof hostFlags>>, caller: Caller): Destination {
  if (flags.local) {
    forbid(flags, sshFlags, "--local");
    return { caller };
  }
  const [, userInHost, host = ""] =
    /^(?:(.*)@)?\[?(.*?)\]?$/s.exec(flags.host ?? missing("--host or --local")) ?? [];
  if (!host) missing("A name after the @ in --host");
  return { caller, ssh: { ...z.object(sshFlags).parse(flags), host, user: flags.user ?? userInHost } };
}
