import type { ServerHostKeyAlgorithm } from "ssh2";
import { messageOf, RdpError, systemCode } from "../../protocol/errors.ts";
import { fingerprint, judge, type KnownKey, keysFor, knownName } from "./known-hosts.ts";
import { readSmallFile } from "./small-file.ts";

export interface TrustOptions {
  host: string;
  port: number;
  knownHostsFiles: string[];
  /** A fingerprint that the user has checked. It takes the place of the files' keys, but not of their revocations. */
  pinnedKey?: string;
}

export interface HostTrust {
  /** With the types that we hold a key of first, or a host with several keys would show one we do not know. */
  algorithms: ServerHostKeyAlgorithm[];
  /** Why the key is not to be trusted, if it is not. */
  refuse(key: Buffer): RdpError | undefined;
}

const MAX_KNOWN_HOSTS_BYTES = 64 * 1024 * 1024;
const ALGORITHMS: ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

export async function loadHostTrust({
  host,
  port,
  knownHostsFiles,
  pinnedKey,
}: TrustOptions): Promise<HostTrust> {
  const files = await Promise.all(knownHostsFiles.map(async (path) => ({ path, text: await read(path) })));
  const lookUp = (name: string): KnownKey[] => files.flatMap(({ path, text }) => keysFor(name, text, path));
  const name = knownName(host, port);
  const known = lookUp(name);
  const withoutPort = port === 22 ? [] : lookUp(knownName(host, 22));

  const held = (known.length > 0 ? known : withoutPort)
    .filter(({ revoked }) => !revoked)
    .map(({ type }) => type);
  const isHeld = (algorithm: string): number =>
    Number(held.includes(algorithm.replace(/^rsa-.*/, "ssh-rsa")));

  return {
    algorithms: ALGORITHMS.toSorted((a, b) => isHeld(b) - isHeld(a)),
    refuse(key) {
      const shown = fingerprint(key);
      const details = { fingerprint: shown };
      const verdict = judge(key, known, withoutPort);
      const mismatch = (how: string, hint: string): RdpError =>
        new RdpError("host_key_mismatch", `The host key of ${name}, ${shown}, ${how}.`, hint, details);
      const ask =
        "Someone may be intercepting the connection. Ask the host's owner whether its key has changed";

      if (verdict.kind === "revoked") {
        return mismatch(`is revoked in ${verdict.source}`, "The host needs a new key. Tell its owner.");
      }
      if (pinnedKey)
        return pinnedKey === shown ? undefined : mismatch("is not the one in --ssh-host-key", `${ask}.`);
      if (verdict.kind === "changed") {
        return mismatch(
          `differs from the one in ${verdict.source}`,
          `${ask}, and only then replace that line.`,
        );
      }
      if (verdict.kind === "trusted") return undefined;
      return new RdpError(
        "host_key_unknown",
        `The host key of ${name}, ${shown}, is not in ${knownHostsFiles.join(" or ")}.`,
        "Check that fingerprint with the host's owner. Then log in once with ssh, or pass it as --ssh-host-key.",
        details,
      );
    },
  };
}

async function read(path: string): Promise<string> {
  try {
    return await readSmallFile(path, MAX_KNOWN_HOSTS_BYTES);
  } catch (error) {
    if (systemCode(error) === "ENOENT") return "";
    throw new RdpError(
      "host_key_unknown",
      `Cannot read the known hosts in ${path}: ${messageOf(error)}.`,
      "Name a readable file with --ssh-known-hosts.",
    );
  }
}
