import { createPrivateKey } from "node:crypto";
import { join } from "node:path";
import ssh2, { type ParsedKey } from "ssh2";
import { messageOf, RdpError, systemCode } from "../../protocol/errors.ts";
import { readSmallFile } from "./small-file.ts";

export interface Identity {
  path: string;
  key: ParsedKey;
}

const MAX_KEY_BYTES = 1024 * 1024;
const DEFAULT_KEYS = ["id_ed25519", "id_ecdsa", "id_rsa"];

/** The named key, or else the usable ones among OpenSSH's defaults. */
export async function loadIdentities(path: string | undefined, home: string): Promise<Identity[]> {
  if (path) return [await load(path)];
  const tried = await Promise.allSettled(DEFAULT_KEYS.map((name) => load(join(home, ".ssh", name))));
  const usable = tried.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  if (usable.length > 0) return usable;
  const errors: RdpError[] = tried.flatMap((result) => (result.status === "rejected" ? [result.reason] : []));
  throw (
    errors.find(({ details }) => details.reason !== "key_missing") ??
    new RdpError("auth_failed", `There is no SSH key in ${join(home, ".ssh")}.`, "Name one with --ssh-key.", {
      reason: "key_missing",
    })
  );
}

async function load(path: string): Promise<Identity> {
  const failure = (reason: string, problem: string, hint: string): RdpError =>
    new RdpError("auth_failed", `The SSH key ${path} ${problem}.`, hint, { reason });

  const text = await readSmallFile(path, MAX_KEY_BYTES).catch((error) => {
    throw systemCode(error) === "ENOENT"
      ? failure("key_missing", "does not exist", "Check the path in --ssh-key.")
      : failure(
          "key_unreadable",
          `cannot be read: ${messageOf(error)}`,
          "Check the file and its permissions.",
        );
  });
  const key = parse(text.trim());
  if (!(key instanceof Error) && key.isPrivateKey()) return { path, key };
  if (!(key instanceof Error)) throw failure("key_invalid", "is a public key", "Name the file without .pub.");
  if (text.includes("ENCRYPTED") || /passphrase/i.test(key.message)) {
    throw failure(
      "key_encrypted",
      "has a passphrase, which rdp-cli cannot ask for",
      "Use a key without one.",
    );
  }
  throw failure("key_invalid", "is not a private key in OpenSSH or PEM form", "Make one with ssh-keygen.");
}

function parse(text: string): ParsedKey | Error {
  if (!text.startsWith("-----BEGIN PRIVATE KEY-----")) return ssh2.utils.parseKey(text);
  // ssh2 reads the older PEM forms, but not PKCS#8.
  try {
    const key = createPrivateKey(text);
    const type = key.asymmetricKeyType === "rsa" ? "pkcs1" : "sec1";
    return ssh2.utils.parseKey(key.export({ type, format: "pem" }));
  } catch (error) {
    return error as Error;
  }
}
