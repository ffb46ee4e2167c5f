import type { ToolGroup } from "./limits.ts";
import type { CommandSummary } from "./manifest.ts";

/** A command of the broker, with all that is declared of it. */
export interface CommandSchemas extends CommandSummary {
  input: Schema;
  output: Schema;
  toolGroup: ToolGroup;
  readOnly: boolean;
  destructive: boolean;
  /** The flags that an agent may give only with `mcp stdio --allow-connect`, or never. */
  barred: Record<string, "chooses_hosts" | "operator">;
}

/** JSON Schema, with the notes of `commands/fields.ts`. */
export interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  enum?: unknown[];
  [keyword: string]: unknown;
}

/** A copy of a schema in which `change` has been applied to every part, innermost first. */
export function mapSchema(schema: Schema, change: (part: Schema) => Schema): Schema {
  const inner = (part: Schema): Schema => mapSchema(part, change);
  const { properties, additionalProperties: rest, items, anyOf, oneOf } = schema;
  return change({
    ...schema,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, part]) => [name, inner(part)])),
    }),
    ...(typeof rest === "object" && { additionalProperties: inner(rest) }),
    ...(items && { items: inner(items) }),
    ...(anyOf && { anyOf: anyOf.map(inner) }),
    ...(oneOf && { oneOf: oneOf.map(inner) }),
  });
}

/** Without rdp-cli's own notes, which a strict validator refuses. */
export function standardSchema(schema: Schema): Schema {
  return mapSchema(schema, (part) => Object.fromEntries(Object.entries(part).filter(isStandard)));
}

const KEYWORDS =
  /^(type|description|properties|required|additionalProperties|propertyNames|items|prefixItems|(any|one|all)Of|enum|const|default|pattern|(min|max)(Length|Items|Properties|imum)|exclusiveM\w+|\$ref|\$defs)$/;

function isStandard([keyword, value]: [string, unknown]): boolean {
  return KEYWORDS.test(keyword) && Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER;
}
