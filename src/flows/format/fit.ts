import type { z } from "zod";
import { likeliest } from "../../perception/names.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import type { Path } from "./flow.ts";
import type { Source } from "./source.ts";
import { fill, isTemplate, type Scope, soleReference } from "./template.ts";

export const isRecord = (value: unknown): value is Arguments =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const without = (data: Arguments, keys: string[]): Arguments =>
  Object.fromEntries(Object.entries(data).filter(([key]) => !keys.includes(key)));

/** Such as " Did you mean `click`?", or nothing. */
export function suggest(given: string, known: Iterable<string>): string {
  const best = likeliest(given, known);
  return best ? ` Did you mean \`${best}\`?` : "";
}

/** What holds the value at `path`, or the first thing on the way there that is no list or map. */
function holderOf(data: Arguments, path: Path): [holder: Arguments, key: string] {
  let [holder, key]: [Arguments, string] = [{ data }, "data"];
  for (const step of path) {
    const inner = holder[key];
    if (typeof inner !== "object" || inner === null) break;
    // `until` takes one condition for a list of them.
    if (typeof step !== "number" || Array.isArray(inner)) [holder, key] = [inner as Arguments, String(step)];
  }
  return [holder, key];
}

function valueAt(data: Arguments, path: Path): unknown {
  const [holder, key] = holderOf(data, path);
  return holder[key];
}

function inWords(issue: z.core.$ZodIssue, value: unknown): string {
  const name = `\`${String(issue.path.findLast((step) => typeof step === "string"))}\``;
  if (value === undefined) return `${name} is required`;
  if (value === null) return `${name} has no value`;
  const { message } = issue.code === "invalid_key" ? (issue.issues[0] ?? issue) : issue;
  const needsQuotes =
    issue.code === "invalid_type" && issue.expected === "string" && typeof value !== "object";
  return `${name}: ${message.replace(/^Invalid (input|option): /, "")}${needsQuotes ? "; put it in quotes" : ""}`;
}

/** Reports where data at `path` does not fit a schema. Where `takesTemplates`, those are judged once filled. */
export function checkShape(
  source: Source,
  path: Path,
  schema: z.ZodObject,
  data: Arguments,
  takesTemplates: (key: PropertyKey | undefined) => boolean,
): boolean {
  let fits = true;
  for (const issue of schema.safeParse(data).error?.issues ?? []) {
    const where = [...path, ...issue.path];
    const value = valueAt(data, issue.path);
    const isOpen = issue.code === "invalid_type" ? soleReference(value) : isTemplate(value);
    if (isOpen && issue.code !== "invalid_key" && takesTemplates(issue.path[0])) continue;
    fits = false;
    if (issue.code !== "unrecognized_keys") {
      source.report(where, inWords(issue, value), issue.code === "invalid_key" ? "key" : "value");
      continue;
    }
    const known = issue.path.length === 0 ? Object.keys(schema.shape) : [];
    for (const key of issue.keys)
      source.report([...where, key], `\`${key}\` is not known here.${suggest(key, known)}`, "key");
  }
  return fits;
}

/** A text as the number or truth that it spells, or else as it is. */
export function fromText(text: string, type: string): unknown {
  if (type === "boolean") return /^(true|false)$/i.test(text.trim()) ? /true/i.test(text) : text;
  const isNumeric = ["number", "int", "integer"].includes(type) && /^[+-]?\d+(\.\d+)?$/.test(text.trim());
  return isNumeric ? Number(text) : text;
}

/** Fills in arguments. A cell is text and a parameter may be a number, so each becomes what its place takes. */
export function fillArguments(schema: z.ZodObject, args: Arguments, scope: Scope): Arguments {
  const filled = fill(args, scope) as Arguments;
  const issues = schema.safeParse(filled).error?.issues;
  if (!issues) return filled;
  const fitted = structuredClone(filled);
  for (const issue of issues) {
    const [holder, key] = holderOf(fitted, issue.path);
    const value = holder[key];
    if (issue.code !== "invalid_type" || typeof value === "object" || value === undefined) continue;
    holder[key] = fromText(String(value), issue.expected);
  }
  const [issue] = schema.safeParse(fitted).error?.issues ?? [];
  if (!issue) return fitted;
  throw new RdpError(
    "flow_invalid",
    `Once filled in, ${inWords(issue, valueAt(fitted, issue.path))}.`,
    "Check the parameter, the cell or the saved result that it comes from.",
  );
}
