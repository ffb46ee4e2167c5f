import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import type { Schema } from "../../protocol/schemas.ts";
import { SECRET_PREFIX } from "../../protocol/secrets.ts";
import { fromText, suggest } from "./fit.ts";
import type { Flow, Param } from "./flow.ts";
import { Secret } from "./template.ts";

const isText = (value: unknown): boolean => typeof value === "string";

const TYPES: Record<Param["type"], { json: string; words: string; fits(value: unknown): boolean }> = {
  string: { json: "string", words: "a text", fits: isText },
  path: { json: "string", words: "a path", fits: (value) => isText(value) && value !== "" },
  integer: { json: "integer", words: "a whole number", fits: Number.isSafeInteger },
  number: { json: "number", words: "a number such as 1234.5", fits: Number.isFinite },
  boolean: { json: "boolean", words: "true or false", fits: (value) => typeof value === "boolean" },
  list: { json: "array", words: 'a list such as ["a","b"]', fits: Array.isArray },
  secret: { json: "string", words: "a secret parameter", fits: (value) => value instanceof Secret },
};

function converted({ type }: Param, given: unknown): unknown {
  if (typeof given === "number" && type === "string") return String(given);
  if (typeof given !== "string") return given;
  if (type !== "list") return fromText(given, type);
  try {
    return JSON.parse(given);
  } catch {
    return given;
  }
}

/** What a value ought to be, if it does not suit its parameter. */
export function misfit(param: Param, given: unknown): string | undefined {
  const value = converted(param, given);
  if (!TYPES[param.type].fits(value)) return TYPES[param.type].words;
  const choices = param.choices?.map((choice) => converted(param, choice));
  return !choices || choices.includes(value) ? undefined : `one of ${choices.join(", ")}`;
}

/** A value of the right type for each parameter. */
export function bindParams({ name: flow, params }: Flow, given: Arguments): Arguments {
  const names = Object.keys(params);
  const wrong = Object.keys(given)
    .filter((name) => !names.includes(name))
    .map((name) => `${flow} has no parameter \`${name}\`.${suggest(name, names)}`);
  const bound = Object.entries(params).map(([name, param]) => {
    const value = Object.hasOwn(given, name) ? given[name] : param.default;
    const wanted = misfit(param, value);
    if (value === undefined) wrong.push(`The parameter \`${name}\` is required.`);
    else if (wanted) wrong.push(`The parameter \`${name}\` takes ${wanted}.`);
    return [name, converted(param, value)];
  });
  if (wrong.length === 0) return Object.fromEntries(bound);
  throw new RdpError("usage", wrong.join(" "), "`flow validate` shows a flow's parameters.");
}

export function secretsOf({ params }: Flow): string[] {
  return Object.keys(params).filter((name) => params[name]?.type === "secret");
}

export const variableOf = (secret: string): string => SECRET_PREFIX + secret.toUpperCase();

/** The JSON Schema of what a caller gives, which is all but the secrets. */
export function paramsSchema({ params }: Flow): Schema {
  const open = Object.entries(params).filter(([, { type }]) => type !== "secret");
  const properties = open.map(([name, param]) => [
    name,
    {
      type: TYPES[param.type].json,
      ...(param.type === "list" && { items: {} }),
      description: param.description,
      default: converted(param, param.default),
      enum: param.choices?.map((choice) => converted(param, choice)),
    },
  ]);
  return {
    type: "object",
    properties: Object.fromEntries(properties),
    required: open.filter(([, param]) => param.default === undefined).map(([name]) => name),
  };
}
