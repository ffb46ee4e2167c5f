import { existsSync } from "node:fs";
import { messageOf, RdpError } from "../../protocol/errors.ts";
import { type AgentKey, agentKeys } from "./agent.ts";
import { type KeyFile, keyFailure, readKeyFile, unsupportedKind } from "./key-file.ts";
import type { Keyring } from "./keyring.ts";
import { fingerprint } from "./known-hosts.ts";

export interface KeyOptions {
  /** By --ssh-key. Unlike the others, it has to be usable. */
  named?: string;
  configured: string[];
  defaults: string[];
  certificates: string[];
  /** Its socket. */
  agent?: string;
  /** Whether to pass over the agent's keys that none of the files names. */
  filesOnly: boolean;
}

export interface Identity extends KeyFile {
  /** Its path, or its name in the agent. */
  label: string;
  isInAgent?: boolean;
}

export interface Identities {
  /** In the order to offer them in. */
  usable: Identity[];
  /** A sentence on each key that is left out. */
  remarks: string[];
}

export async function gatherIdentities(
  options: KeyOptions,
  keyring: Keyring,
  signal: AbortSignal,
): Promise<Identities> {
  const { named, configured, defaults, agent, filesOnly } = options;
  const remarks: string[] = [];
  const paths = [...new Set([...(named ? [named] : []), ...configured, ...defaults])];
  const leaveOut = (path: string, error: RdpError): [] => {
    if (path === named) throw error;
    if (error.details.reason !== "key_missing" || configured.includes(path)) remarks.push(error.message);
    return [];
  };

  const load = async (path: string): Promise<Identity[]> => {
    const signer = keyring.keys.get(path);
    if (signer) return [{ label: path, publicKey: signer.publicKey, signer }];
    // People whose keys live in an agent often keep only the public half.
    const found = existsSync(path) || !existsSync(`${path}.pub`) ? path : `${path}.pub`;
    return readKeyFile(found).then(
      (file) => [{ ...file, label: path }],
      (error) => leaveOut(path, RdpError.from(error)),
    );
  };
  const files = (await Promise.all(paths.map(load))).flat();
  for (const path of [...options.certificates, ...paths.map((key) => `${key}-cert.pub`).filter(existsSync)])
    remarks.push(`${path} is a certificate, which rdp-cli cannot use.`);

  const needsAgent = agent && !(filesOnly && files.every(({ signer }) => signer));
  const held = needsAgent ? await listAgent(agent, remarks, signal) : [];
  const usable = files.flatMap((file): Identity[] => {
    const signer = held.find(({ publicKey }) => file.publicKey?.equals(publicKey));
    if (signer && !file.signer)
      return [{ label: file.label, publicKey: signer.publicKey, signer, isInAgent: true }];
    if (file.signer || file.unlock) return [file];
    const problem = "is only the public half, and ssh-agent does not hold the other";
    return leaveOut(
      file.label,
      keyFailure(file.label, "key_invalid", problem, "Name the private key, or ssh-add it."),
    );
  });
  const isListed = (key: Buffer): boolean => usable.some(({ publicKey }) => publicKey?.equals(key));
  const others = (filesOnly ? [] : held)
    .filter(({ publicKey }) => !isListed(publicKey))
    .map((signer) => ({ label: nameOf(signer), publicKey: signer.publicKey, signer, isInAgent: true }));

  // A server allows few tries, so the keys that were chosen for it go first. Those that need a question go last.
  const goesFirst = ({ label, signer, publicKey }: Identity): boolean =>
    label === named ||
    (configured.includes(label)
      ? signer !== undefined
      : held.some((key) => publicKey?.equals(key.publicKey)));
  const later = usable.filter((identity) => !goesFirst(identity));
  const locked = later.filter(({ signer }) => !signer);
  return {
    usable: [...usable.filter(goesFirst), ...others, ...later.filter(({ signer }) => signer), ...locked],
    remarks,
  };
}

async function listAgent(path: string, remarks: string[], signal: AbortSignal): Promise<AgentKey[]> {
  const keys = await agentKeys(path, signal).catch((error) => {
    signal.throwIfAborted();
    remarks.push(`The ssh-agent at ${path} cannot be used: ${messageOf(error)}.`);
    return [];
  });
  return keys.filter((key) => {
    const kind = unsupportedKind(key.publicKey);
    if (kind) remarks.push(`The key ${nameOf(key)} is ${kind}, which rdp-cli cannot use.`);
    return !kind;
  });
}

function nameOf({ comment, publicKey }: AgentKey): string {
  return `${comment || fingerprint(publicKey)} (in ssh-agent)`;
}
