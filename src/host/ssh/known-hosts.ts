import { createHash, createHmac, randomBytes } from "node:crypto";
import { linesOf } from "./numbered-lines.ts";
import { fitsHosts } from "./patterns.ts";

export interface KnownKey {
  key: Buffer;
  /** An `authority` signs certificates for the host, and is not its key. */
  role: "host" | "revoked" | "authority";
  /** `file:line` */
  source: string;
}

export type Verdict = { kind: "unknown" } | { kind: "trusted" | "changed" | "revoked"; source: string };

const ROLES = new Map<string | undefined, KnownKey["role"]>([
  [undefined, "host"],
  ["@revoked", "revoked"],
  ["@cert-authority", "authority"],
]);

/** The name under which OpenSSH files a host. */
export function knownName(host: string, port: number): string {
  return (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
}

export function fingerprint(key: Buffer): string {
  return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
}

/** Such as `ssh-ed25519`. A key starts with it, after four bytes of length. */
export function typeOf(key: Buffer): string {
  return key.length < 4 ? "" : key.toString("latin1", 4, 4 + key.readUInt32BE());
}

/** One RSA key signs under several names. */
export function keyTypeOf(algorithm: string): string {
  return algorithm.replace(/^rsa-sha2-(256|512)$/, "ssh-rsa");
}

/** The key of a line `TYPE BASE64 COMMENT`, as in a `.pub` file. */
export function parsePublicKey(line: string): Buffer | undefined {
  const [type = "", base64 = ""] = line.trim().split(/\s+/);
  const key = Buffer.from(base64, "base64");
  return type && typeOf(key) === keyTypeOf(type) && isWhole(key) ? key : undefined;
}

/** A key that was cut short in copying is no key, and so is not a changed one either. */
function isWhole(key: Buffer): boolean {
  let at = 0;
  while (at + 4 <= key.length) at += 4 + key.readUInt32BE(at);
  return at === key.length || typeOf(key).includes("-cert-");
}

/** The keys that a known_hosts file lists for `name`. Like OpenSSH, it passes over lines that it cannot read. */
export function keysFor(name: string, text: string, file: string): KnownKey[] {
  return linesOf(text)
    .flatMap(([line, number]): KnownKey[] => {
      const [, marker, hosts, rest = ""] = /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s(.*)/s.exec(line) ?? [];
      const role = ROLES.get(marker);
      const key = role && hosts && matches(hosts, name) && parsePublicKey(rest);
      return role && key ? [{ key, role, source: `${file}:${number}` }] : [];
    })
    .toArray();
}

/** `withoutPort` holds the bare host's keys, which OpenSSH also accepts on a port that has none of its own. */
export function judge(key: Buffer, known: KnownKey[], withoutPort: KnownKey[]): Verdict {
  const other = known.findLast(({ role }) => role === "host");
  const entries = other ? known : [...known, ...withoutPort];
  const revoked = find(key, entries, "revoked");
  if (revoked) return { kind: "revoked", source: revoked.source };
  const trusted = find(key, entries, "host");
  if (trusted) return { kind: "trusted", source: trusted.source };
  return other ? { kind: "changed", source: other.source } : { kind: "unknown" };
}

/** The types of key that OpenSSH would ask a host for: those whose first entry is not revoked. */
export function typesIn(known: KnownKey[]): string[] {
  const keys = known.filter(({ role }) => role === "host").map(({ key }) => key);
  const firsts = new Map(keys.toReversed().map((key) => [typeOf(key), key]));
  return [...firsts].filter(([, key]) => !find(key, known, "revoked")).map(([type]) => type);
}

function find(key: Buffer, entries: KnownKey[], role: KnownKey["role"]): KnownKey | undefined {
  return entries.find((entry) => entry.role === role && entry.key.equals(key));
}

/** The line that OpenSSH would add for a host. */
export function knownLine(name: string, key: Buffer, isHashed: boolean): string {
  const salt = randomBytes(20);
  const hosts = isHashed ? `|1|${salt.toString("base64")}|${hash(name, salt)}` : name;
  return `${hosts} ${typeOf(key)} ${key.toString("base64")}\n`;
}

function matches(hosts: string, name: string): boolean {
  if (!hosts.startsWith("|1|")) return fitsHosts(hosts, name);
  const [, , salt = "", hashed] = hosts.split("|");
  return hash(name, Buffer.from(salt, "base64")) === hashed;
}

function hash(name: string, salt: Buffer): string {
  return createHmac("sha1", salt).update(name).digest("base64");
}
