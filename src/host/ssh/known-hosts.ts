import { createHash, createHmac } from "node:crypto";

export interface KnownKey {
  /** Such as `ssh-ed25519`. */
  type: string;
  key: Buffer;
  revoked: boolean;
  /** `file:line` */
  source: string;
}

export type Verdict =
  { kind: "trusted" } | { kind: "unknown" } | { kind: "changed" | "revoked"; source: string };

/** The name under which OpenSSH files a host. */
export function knownName(host: string, port: number): string {
  return (port === 22 ? host : `[${host}]:${port}`).toLowerCase();
}

export function fingerprint(key: Buffer): string {
  return `SHA256:${createHash("sha256").update(key).digest("base64").replace(/=+$/, "")}`;
}

/** The keys that a known_hosts file lists for `name`. Like OpenSSH, it passes over lines that it cannot read. */
export function keysFor(name: string, text: string, file: string): KnownKey[] {
  return text.split("\n").flatMap((line, index) => {
    const fields = line.trim().split(/\s+/);
    const marker = fields[0]?.startsWith("@") ? fields.shift() : undefined;
    const [hosts, type, base64] = fields;
    if (!hosts || !type || !base64 || hosts.startsWith("#")) return [];
    if ((marker && marker !== "@revoked") || !matches(hosts, name)) return [];
    const key = Buffer.from(base64, "base64");
    // A key starts with its own type, after four bytes of length.
    if (key.toString("latin1", 4, 4 + type.length) !== type) return [];
    return [{ type, key, revoked: marker !== undefined, source: `${file}:${index + 1}` }];
  });
}

/** `withoutPort` holds the bare host's keys, which OpenSSH also accepts on a port that has none of its own. */
export function judge(key: Buffer, known: KnownKey[], withoutPort: KnownKey[]): Verdict {
  const isSame = (entry: KnownKey): boolean => entry.key.equals(key);
  const revoked = [...known, ...withoutPort].find((entry) => entry.revoked && isSame(entry));
  if (revoked) return { kind: "revoked", source: revoked.source };
  if (known.some(isSame)) return { kind: "trusted" };
  const other = known.findLast((entry) => !entry.revoked);
  if (other) return { kind: "changed", source: other.source };
  return { kind: withoutPort.some(isSame) ? "trusted" : "unknown" };
}

function matches(hosts: string, name: string): boolean {
  if (hosts.startsWith("|1|")) {
    const [, , salt = "", hash] = hosts.split("|");
    return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  }
  const fitting = hosts
    .toLowerCase()
    .split(",")
    .filter((pattern) => fits(pattern.replace(/^!/, ""), name));
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith("!"));
}

/** `*` and `?` patterns. A regular expression would take exponential time over many stars. */
function fits(pattern: string, name: string): boolean {
  let at = 0;
  let star: { pattern: number; name: number } | undefined;
  for (let index = 0; index < name.length; ) {
    if (pattern[at] === "*") {
      star = { pattern: ++at, name: index };
    } else if (pattern[at] === "?" || pattern[at] === name[index]) {
      at++;
      index++;
    } else if (star) {
      at = star.pattern;
      index = ++star.name;
    } else return false;
  }
  return /^\**$/.test(pattern.slice(at));
}
