// An authority file is a list of entries: a 16-bit address family, then the address, the display number,
// the method and the secret, each behind a 16-bit length. All numbers are big-endian.

const METHOD = "MIT-MAGIC-COOKIE-1";
const FAMILY_LOCAL = 256;
const FAMILY_WILD = 0xffff;

interface Entry {
  family: number;
  address: string;
  number: string;
  secret: Buffer;
}

/** A file with one cookie, which fits any host name and display number. */
export function writeAuthority(cookie: Buffer): Buffer {
  const word = (value: number): Buffer => Buffer.from([value >> 8, value & 0xff]);
  const fields = [Buffer.alloc(0), Buffer.alloc(0), Buffer.from(METHOD), cookie];
  return Buffer.concat([word(FAMILY_WILD), ...fields.flatMap((field) => [word(field.length), field])]);
}

/** The cookie for a display of the machine `hostname`. One filed under a former name is the second choice. */
export function findCookie(file: Buffer, display: number, hostname: string): Buffer | undefined {
  const fitting = entriesOf(file).filter(({ number }) => number === "" || number === `${display}`);
  const isHere = ({ family, address }: Entry): boolean => family === FAMILY_WILD || address === hostname;
  return (fitting.find(isHere) ?? fitting[0])?.secret;
}

/** Whether a file has a cookie for this very display, and none for displays at large. */
export function namesDisplay(file: Buffer, display: number): boolean {
  const numbers = entriesOf(file).map(({ number }) => number);
  return numbers.includes(`${display}`) && !numbers.includes("");
}

/** Those that could be for a display on the machine itself. */
function entriesOf(file: Buffer): Entry[] {
  const entries: Entry[] = [];
  for (let at = 0; at + 2 <= file.length; ) {
    const family = file.readUInt16BE(at);
    at += 2;
    const field = (): Buffer | undefined => {
      const start = at + 2;
      at = start <= file.length ? start + file.readUInt16BE(at) : start;
      return at <= file.length ? file.subarray(start, at) : undefined;
    };
    const [address, number, method, secret] = [field(), field(), field(), field()];
    if (secret && `${method}` === METHOD && [FAMILY_LOCAL, FAMILY_WILD].includes(family))
      entries.push({ family, address: `${address}`, number: `${number}`, secret });
  }
  return entries;
}
