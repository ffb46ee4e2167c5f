import { appendFile, mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { isAbsent, messageOf, RdpError } from "../../protocol/errors.ts";
import { readSmallFile } from "../../protocol/regular-file.ts";
import type { Ask } from "./keyring.ts";
import {
  fingerprint,
  judge,
  type KnownKey,
  keysFor,
  knownLine,
  parsePublicKey,
  typeOf,
  typesIn,
} from "./known-hosts.ts";
import { linesOf } from "./numbered-lines.ts";

export interface TrustOptions {
  /** What the host is filed under. */
  name: string;
  nameWithoutPort?: string;
  /** A key that a person accepts goes into the first. */
  userFiles: string[];
  systemFiles: string[];
  revokedFile?: string;
  /** A fingerprint that the user has checked. It takes the place of the files' keys, but not of their revocations. */
  pinnedKey?: string;
  /** StrictHostKeyChecking. It can answer the question about an unknown key, but no value admits a changed one. */
  strictness: string;
  hashesNames: boolean;
}

/** The key that the session's earlier logins met. Where it `binds`, even a known other one is another machine. */
export interface EarlierKey {
  key: Buffer;
  binds: boolean;
}

const MAX_KNOWN_HOSTS_BYTES = 64 * 1024 * 1024;
const SUSPICION =
  "Someone may be intercepting the connection. Ask the host's owner whether its key has changed";

/** What is known of one host's keys. */
export class HostTrust {
  readonly #options: TrustOptions;
  readonly #known: KnownKey[];
  readonly #withoutPort: KnownKey[];
  #earlier: EarlierKey | undefined;

  static async load(options: TrustOptions, earlier: EarlierKey | undefined): Promise<HostTrust> {
    const { name, nameWithoutPort, userFiles, systemFiles, revokedFile } = options;
    const paths = [...userFiles, ...systemFiles];
    const files = await Promise.all(paths.map(async (path) => ({ path, text: await read(path) })));
    const lookUp = (host?: string): KnownKey[] =>
      host ? files.flatMap(({ path, text }) => keysFor(host, text, path)) : [];
    const revoked = revokedFile ? await readRevoked(revokedFile) : [];
    return new HostTrust(options, [...lookUp(name), ...revoked], lookUp(nameWithoutPort), earlier);
  }

  private constructor(
    options: TrustOptions,
    known: KnownKey[],
    withoutPort: KnownKey[],
    earlier?: EarlierKey,
  ) {
    this.#options = options;
    this.#known = known;
    this.#withoutPort = withoutPort;
    this.#earlier = earlier;
  }

  /** The types of key to ask the host for. */
  get heldTypes(): string[] {
    return this.#earlier ? [typeOf(this.#earlier.key)] : typesIn(this.#known);
  }

  /** Why the key is not to be trusted, if it is not. */
  refuse(key: Buffer): RdpError | undefined {
    const { name, pinnedKey } = this.#options;
    const shown = fingerprint(key);
    const verdict = judge(key, this.#known, this.#withoutPort);
    const mismatch = (how: string, hint: string): RdpError =>
      new RdpError("host_key_mismatch", `The host key of ${name}, ${shown}, ${how}.`, hint, {
        fingerprint: shown,
      });

    if (verdict.kind === "revoked")
      return mismatch(`is revoked in ${verdict.source}`, "The host needs a new key. Tell its owner.");
    if (pinnedKey)
      return pinnedKey === shown ? undefined : mismatch("is not the one in --ssh-host-key", `${SUSPICION}.`);
    if (this.#earlier?.key.equals(key)) return undefined;
    if (verdict.kind === "changed")
      return mismatch(
        `differs from the one in ${verdict.source}`,
        `${SUSPICION}, and only then replace that line.`,
      );
    if (this.#earlier && (this.#earlier.binds || verdict.kind === "unknown")) {
      return mismatch(
        "is not the one that it had when the session began",
        `${SUSPICION}. If so, put it in known_hosts and run \`rdp-cli reconnect\`.`,
      );
    }
    return verdict.kind === "trusted" ? undefined : this.#unknown(shown);
  }

  /** Puts OpenSSH's question about an unknown key. Resolves to whether it is trusted from now on. */
  async confirm(key: Buffer, ask: Ask): Promise<boolean> {
    const { name, strictness, userFiles, hashesNames } = this.#options;
    if (/^(yes|true)$/.test(strictness)) return false;
    if (!/^(no|off|false|accept-new)$/.test(strictness) && !(await this.#isAccepted(key, ask))) return false;
    this.#earlier = { key, binds: true };
    // As with OpenSSH, a file that cannot be written only means that the next session asks again.
    if (userFiles[0]) await append(userFiles[0], knownLine(name, key, hashesNames)).catch(() => {});
    return true;
  }

  async #isAccepted(key: Buffer, ask: Ask): Promise<boolean> {
    const { name } = this.#options;
    const shown = fingerprint(key);
    const type = /ed25519|ecdsa|rsa/.exec(typeOf(key))?.[0].toUpperCase();
    let text =
      `The authenticity of host '${name}' can't be established.\n${type} key fingerprint is ${shown}.\n` +
      "Are you sure you want to continue connecting (yes/no/[fingerprint])? ";
    for (;;) {
      const answer = (await ask({ text, secret: false }))?.trim() ?? "no";
      if (answer === shown || /^yes$/i.test(answer)) return true;
      if (/^(no)?$/i.test(answer)) return false;
      text = "Please type 'yes', 'no' or the fingerprint: ";
    }
  }

  #unknown(shown: string): RdpError {
    const { name, userFiles, systemFiles } = this.#options;
    const authority = [...this.#known, ...this.#withoutPort].find(({ role }) => role === "authority");
    const remarks = [
      `The host key of ${name}, ${shown}, is not in ${userFiles[0] ?? systemFiles[0] ?? "any file"}.`,
      authority &&
        `rdp-cli cannot check host certificates, so @cert-authority in ${authority.source} does not count.`,
    ];
    return new RdpError(
      "host_key_unknown",
      remarks.filter(Boolean).join(" "),
      "Check that fingerprint with the host's owner. Then accept it on a terminal, with rdp-cli or ssh, " +
        "or pass it as --ssh-host-key if this is not a jump host.",
      { fingerprint: shown },
    );
  }
}

async function append(path: string, line: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await appendFile(path, /[^\n]$/.test((await read(path)).slice(-1)) ? `\n${line}` : line, { mode: 0o644 });
}

async function read(path: string, mayBeAbsent = true): Promise<string> {
  try {
    return await readSmallFile(path, MAX_KNOWN_HOSTS_BYTES);
  } catch (error) {
    if (mayBeAbsent && isAbsent(error)) return "";
    throw new RdpError(
      "host_key_unknown",
      `Cannot read the host keys in ${path}: ${messageOf(error)}.`,
      "Make it readable, or name another file with --ssh-known-hosts.",
    );
  }
}

async function readRevoked(path: string): Promise<KnownKey[]> {
  const text = await read(path, false);
  if (text.startsWith("SSHKRL")) {
    throw new RdpError(
      "unsupported",
      `RevokedHostKeys names ${path}, a binary revocation list, which rdp-cli cannot read.`,
      "List the revoked public keys in a text file, one a line.",
    );
  }
  return linesOf(text)
    .flatMap(([line, number]): KnownKey[] => {
      const key = parsePublicKey(line);
      return key ? [{ key, role: "revoked", source: `${path}:${number}` }] : [];
    })
    .toArray();
}
