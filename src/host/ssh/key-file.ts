import { createPrivateKey, createPublicKey, sign } from "node:crypto";
import ssh2 from "ssh2";
import { isAbsent, messageOf, RdpError } from "../../protocol/errors.ts";
import { readSmallFile } from "../../protocol/regular-file.ts";
import { parsePublicKey, typeOf } from "./known-hosts.ts";

/** A private key, wherever it is kept. */
export interface Signer {
  publicKey: Buffer;
  /** `hash` is for RSA. */
  sign(data: Buffer, hash: "sha256" | "sha512" | undefined): Promise<Buffer>;
}

/** With neither `signer` nor `unlock`, it is a public key that picks one of the agent's. */
export interface KeyFile {
  /** Unknown for a locked PEM key without a `.pub` beside it. */
  publicKey?: Buffer;
  signer?: Signer;
  /** Gives nothing for a wrong passphrase. */
  unlock?(passphrase: string): Signer | undefined;
}

const MAX_KEY_BYTES = 1024 * 1024;
const ED25519_PREFIX = Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20", "latin1");

export function keyFailure(path: string, reason: string, problem: string, hint: string): RdpError {
  return new RdpError("auth_failed", `The SSH key ${path} ${problem}.`, hint, { reason });
}

/** What ssh2 cannot log in with, by its usual name. */
export function unsupportedKind(publicKey: Buffer): string | undefined {
  const type = typeOf(publicKey);
  if (type.includes("-cert-")) return "a certificate";
  if (type.startsWith("sk-")) return "a security key (FIDO)";
  return /^(ssh-(ed25519|rsa)|ecdsa-sha2-nistp\d+)$/.test(type) ? undefined : `of the type ${type}`;
}

export async function readKeyFile(path: string): Promise<KeyFile> {
  const file = await parse(await read(path), path);
  const kind = file?.publicKey && unsupportedKind(file.publicKey);
  if (kind)
    throw keyFailure(path, "key_unsupported", `is ${kind}, which rdp-cli cannot use`, "Use a plain key.");
  if (file?.publicKey || file?.unlock) return file;
  throw keyFailure(
    path,
    "key_invalid",
    "is not a key in OpenSSH, PEM or PKCS#8 form",
    "Make one with ssh-keygen.",
  );
}

async function read(path: string): Promise<string> {
  try {
    return (await readSmallFile(path, MAX_KEY_BYTES))
      .split("\n")
      .map((line) => line.trim())
      .join("\n")
      .trim();
  } catch (error) {
    if (isAbsent(error)) throw keyFailure(path, "key_missing", "does not exist", "Check its path.");
    throw keyFailure(path, "key_unreadable", `cannot be read: ${messageOf(error)}`, "Check its permissions.");
  }
}

async function parse(text: string, path: string): Promise<KeyFile | undefined> {
  const body = /^-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)/.exec(text)?.[1];
  const open = (passphrase?: string): Signer | undefined =>
    body ? fromSsh2(text, passphrase) : fromPem(text, passphrase);
  const signer = open();
  if (signer) return { publicKey: signer.publicKey, signer };
  if (body) {
    const [cipher, , , publicKey] = headerOf(Buffer.from(body, "base64"));
    if (!publicKey) return undefined;
    if (String(cipher) !== "none") return { publicKey, unlock: open };
    return unsupportedKind(publicKey) ? { publicKey } : undefined;
  }
  if (!/^(-----BEGIN |Proc-Type: 4,)ENCRYPTED/m.test(text)) return { publicKey: parsePublicKey(text) };
  return { publicKey: parsePublicKey(await read(`${path}.pub`).catch(() => "")), unlock: open };
}

/** What OpenSSH's format leaves in the clear: the cipher, the derivation, its options and the public key. */
function headerOf(bytes: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  let at = "openssh-key-v1\0".length;
  while (fields.length < 4 && at + 4 <= bytes.length) {
    const end = at + 4 + bytes.readUInt32BE(at);
    if (end > bytes.length) break;
    fields.push(bytes.subarray(at + 4, end));
    // The number of keys comes before the fourth.
    at = end + (fields.length === 3 ? 4 : 0);
  }
  return fields;
}

function fromSsh2(text: string | Buffer, passphrase?: string): Signer | undefined {
  const [key] = [ssh2.utils.parseKey(text, passphrase)].flat();
  if (!key || key instanceof Error || !key.isPrivateKey()) return undefined;
  return {
    publicKey: key.getPublicSSH(),
    async sign(data, hash) {
      const signature: Buffer | Error = key.sign(data, hash);
      if (signature instanceof Error) throw signature;
      return signature;
    },
  };
}

/** ssh2 reads the older PEM forms, but not PKCS#8, which is the only one that holds Ed25519. */
function fromPem(text: string, passphrase = ""): Signer | undefined {
  try {
    const key = createPrivateKey({ key: text, passphrase });
    if (key.asymmetricKeyType !== "ed25519")
      return fromSsh2(
        key.export({ type: key.asymmetricKeyType === "rsa" ? "pkcs1" : "sec1", format: "pem" }),
      );
    const point = Buffer.from(createPublicKey(key).export({ format: "jwk" }).x ?? "", "base64url");
    return { publicKey: Buffer.concat([ED25519_PREFIX, point]), sign: async (data) => sign(null, data, key) };
  } catch {
    return undefined;
  }
}
