import type { Algorithms } from "ssh2";
import constants from "ssh2/lib/protocol/constants.js";
import { unsupportedLine } from "./config/lines.ts";
import type { Settings } from "./config/settings.ts";
import { keyTypeOf } from "./known-hosts.ts";
import { fits } from "./patterns.ts";

const HOST_KEYS = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
];

/** `held` are the types of the host's keys that we know. They go first, or it would show one that we do not. */
export function chooseAlgorithms(settings: Settings, held: string[], compress: boolean): Algorithms {
  const choose = (keyword: string, usual: string[], possible: string[]): string[] => {
    const line = settings.line(keyword.toLowerCase());
    if (!line) return usual;
    const [, sign, list = ""] = /^([-+^]?)(.*)$/.exec(line.words[0] ?? "") ?? [];
    const named = list.split(",").flatMap((pattern) => possible.filter((name) => fits(pattern, name)));
    const others = usual.filter((name) => !named.includes(name));
    const chosen =
      { "-": others, "+": [...usual, ...named], "^": [...named, ...others] }[sign ?? ""] ?? named;
    if (chosen.length === 0) throw unsupportedLine(line, `any of these ${keyword}`, "Allow more of them");
    return [...new Set(chosen)];
  };
  const isHeld = (algorithm: string): number => Number(held.includes(keyTypeOf(algorithm)));
  return {
    kex: choose("KexAlgorithms", constants.DEFAULT_KEX, constants.SUPPORTED_KEX),
    cipher: choose("Ciphers", constants.DEFAULT_CIPHER, constants.SUPPORTED_CIPHER),
    hmac: choose("MACs", constants.DEFAULT_MAC, constants.SUPPORTED_MAC),
    serverHostKey: choose("HostKeyAlgorithms", HOST_KEYS, [...HOST_KEYS, "ssh-rsa"]).toSorted(
      (a, b) => isHeld(b) - isHeld(a),
    ),
    compress: compress ? ["zlib@openssh.com", "zlib", "none"] : ["none", "zlib@openssh.com", "zlib"],
  } as Algorithms;
}
