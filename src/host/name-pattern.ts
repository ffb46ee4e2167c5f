import { RdpError } from "../protocol/errors.ts";

export const MAX_PATTERN_LENGTH = 255;

/** A shell pattern for one name, with `*`, `?` and `[a-z]`. */
export function compilePattern(pattern: string): RegExp {
  if (pattern.length > MAX_PATTERN_LENGTH)
    throw new RdpError(
      "limit_exceeded",
      `A pattern is over ${MAX_PATTERN_LENGTH} characters.`,
      "Shorten it.",
    );
  const runs = [""];
  for (const [token, not, members] of pattern.matchAll(/\[([!^]?)([^\]]+)\]|./gsu)) {
    if (token === "*") runs.push("");
    else if (members) runs.push(`${runs.pop()}[${not ? "^" : ""}${literal(members)}]`);
    else runs.push(`${runs.pop()}${token === "?" ? "." : literal(token)}`);
  }
  const [first, ...rest] = runs;
  const last = rest.pop();
  // Each run takes its earliest match for good. Plain `.*`s would backtrack for hours on `*a*a*a*a*a*a*b`.
  const middle = rest.map((run, index) => `(?=(?<r${index}>.*?${run}))\\k<r${index}>`).join("");
  try {
    return new RegExp(`^${first}${middle}${last === undefined ? "" : `.*${last}`}$`, "su");
  } catch {
    throw new RdpError(
      "usage",
      `The pattern ${pattern} has a range that runs backwards.`,
      "Write it as [a-z].",
    );
  }
}

function literal(text: string): string {
  return text.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}
