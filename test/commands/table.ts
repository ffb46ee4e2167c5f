import { readFileSync } from "node:fs";
import type { Schema } from "../../src/protocol/schemas.ts";

const built: { tool?: string; effect: string; input: Schema }[] = JSON.parse(
  readFileSync(new URL("../../dist/help.json", import.meta.url), "utf8"),
);

/** The broker's commands, as the build describes them. */
export const TABLE = built.flatMap(({ tool, effect, input }) => (tool ? [{ tool, effect, input }] : []));

/** A schema and all that is in it, each with the names that lead there. */
export function partsOf(schema: Schema, path: string[] = []): { path: string[]; schema: Schema }[] {
  const { properties = {}, items, propertyNames, additionalProperties, anyOf = [], oneOf = [] } = schema;
  const unnamed = [items, propertyNames, additionalProperties, ...anyOf, ...oneOf];
  return [
    { path, schema },
    ...Object.entries(properties).flatMap(([name, part]) => partsOf(part, [...path, name])),
    ...unnamed.flatMap((part) => (typeof part === "object" ? partsOf(part as Schema, path) : [])),
  ];
}
