// ICCCM's text for what Latin-1 cannot hold. It is ISO 2022: escapes choose one character set for the bytes
// below 128 and another for those above, or UTF-8 for all.

/** By the escape's last byte. */
const ISO_8859: Record<string, number> = {
  ...{ A: 1, B: 2, C: 3, D: 4, L: 5, G: 6, F: 7, H: 8, M: 9 },
  ...{ V: 10, T: 11, Y: 13, _: 14, b: 15 },
};
const TWO_BYTE: Record<string, string> = { A: "gbk", B: "euc-jp", C: "euc-kr" };
// biome-ignore lint/suspicious/noControlCharactersInRegex: the format is made of escapes.
const PIECES = /\x1b%G(.*?)(?:\x1b%@|$)|\x1b([ -/]*)([0-~]?)|([!-~]+)|([\xa0-\xff]+)/gs;

/** A run in a set that is not known becomes U+FFFD. */
export function decodeCompoundText(bytes: Buffer): string {
  let [low, high]: (string | undefined)[] = ["ascii", "latin1"];
  return bytes.toString("latin1").replace(PIECES, (run, utf8, kind, set, below, above) => {
    if (utf8 !== undefined) return decode(utf8, "utf-8");
    if (below) return low === "ascii" ? run : decode(run, low, 0x80);
    if (above) return decode(run, high);
    if (kind === "(") low = "BJ".includes(set) ? "ascii" : undefined;
    else if (kind === "$(") low = TWO_BYTE[set];
    else if (kind === "$)") high = TWO_BYTE[set];
    else if (kind === ")") high = set === "I" ? "shift_jis" : undefined;
    else if (kind === "-") high = ISO_8859[set] ? `iso-8859-${ISO_8859[set]}` : undefined;
    return "";
  });
}

function decode(run: string, encoding: string | undefined, highBit = 0): string {
  const bytes = Buffer.from(run, "latin1").map((byte) => byte | highBit);
  return encoding ? new TextDecoder(encoding).decode(bytes) : "\uFFFD";
}
