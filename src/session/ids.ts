import { randomBytes } from "node:crypto";

/** Without the letters that are easily taken for digits. */
const ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";

/** Such as `s_7k2m9q`: short, since an agent has to copy it. */
export function newId(prefix: string, length: number): string {
  return `${prefix}_${Array.from(randomBytes(length), (byte) => ALPHABET[byte % ALPHABET.length]).join("")}`;
}
