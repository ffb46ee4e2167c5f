import type { z } from "zod";
import { RdpError } from "../../protocol/errors.ts";
import { fromText } from "../format/fit.ts";
import type { comparison } from "../format/flow.ts";
import { asText } from "../format/template.ts";

const MAX_QUOTED = 200;

const quoted = (value: unknown): string => JSON.stringify(asText(value).slice(0, MAX_QUOTED));

function numberOf(value: unknown): number {
  const number = fromText(asText(value), "number");
  if (typeof number === "number") return number;
  throw new RdpError(
    "assertion_failed",
    `${quoted(value)} is not a number such as 1234.5.`,
    "Compare it as text, with `equals` or `contains`.",
  );
}

/** Texts must be the very same. Beside a number or a truth, a text counts as what it spells. */
function isSame(a: unknown, b: unknown): boolean {
  if (typeof a === "string" && typeof b !== "string") return fromText(a, typeof b) === b;
  return typeof b === "string" && typeof a !== "string" ? isSame(b, a) : asText(a) === asText(b);
}

/** Why a comparison does not hold, if it does not. */
export function disproof({ value, ...tests }: z.output<typeof comparison>): string | undefined {
  const { equals, not_equals, contains, at_least, at_most } = tests;
  const subject = quoted(value);
  if (Object.keys(tests).length === 0)
    return /^(|false|no|off|0|\[\])$/i.test(asText(value).trim()) ? `The value is ${subject}.` : undefined;
  if (equals !== undefined && !isSame(value, equals)) return `${subject} is not ${quoted(equals)}.`;
  if (not_equals !== undefined && isSame(value, not_equals)) return `The value is ${subject}.`;
  if (contains !== undefined) {
    const has = Array.isArray(value)
      ? value.some((item) => isSame(item, contains))
      : asText(value).includes(asText(contains));
    if (!has) return `${subject} does not contain ${quoted(contains)}.`;
  }
  if (at_least !== undefined && numberOf(value) < at_least) return `${subject} is less than ${at_least}.`;
  if (at_most !== undefined && numberOf(value) > at_most) return `${subject} is more than ${at_most}.`;
  return undefined;
}
