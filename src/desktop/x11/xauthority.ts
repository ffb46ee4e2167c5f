// An authority file is a list of entries: a 16-bit address family, then the address, the display number,
// the method and the secret, each behind a 16-bit length. All numbers are big-endian.

const METHOD = "MIT-MAGIC-COOKIE-1";
const FAMILY_LOCAL = 256;
const FAMILY_WILD = 0xffff;

/** A file with one cookie, which fits any host name and display number. */
export function writeAuthority(cookie: Buffer): Buffer {
  const word = (value: number): Buffer => Buffer.from([value >> 8, value & 0xff]);
  const fields = [Buffer.alloc(0), Buffer.alloc(0), Buffer.from(METHOD), cookie];
  return Buffer.concat([word(FAMILY_WILD), ...fields.flatMap((field) => [word(field.length), field])]);
}

/** The cookie for a display of the machine `hostname`. One filed under a former name is the second choice. */
export function findCookie(file: Buffer, display: number, hostname: string): Buffer | undefined {
  let secondChoice: Buffer | undefined;
  for (let at = 0; at + 2 <= file.length; ) {
    const family = file.readUInt16BE(at);
    at += 2;
    const field = (): Buffer | undefined => {
      const start = at + 2;
      at = start <= file.length ? start + file.readUInt16BE(at) : start;
      return at <= file.length ? file.subarray(start, at) : undefined;
    };
    const [address, number, method, secret] = [field(), field(), field(), field()];
    if (!secret || `${method}` !== METHOD || !["", `${display}`].includes(`${number}`)) continue;
    if (family === FAMILY_WILD || (family === FAMILY_LOCAL && `${address}` === hostname)) return secret;
    if (family === FAMILY_LOCAL) secondChoice ??= secret;
  }
  return secondChoice;
}
