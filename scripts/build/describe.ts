import { z } from "zod";
import type { Command } from "../../src/commands/define.ts";
import { COMMANDS } from "../../src/commands/table.ts";
import type { CommandSummary, Flag } from "../../src/protocol/manifest.ts";

type Schema = z.core.JSONSchema.JSONSchema;

export interface Field {
  name: string;
  type: string;
  description: string;
}

export interface Described extends CommandSummary {
  fields: Field[];
}

/** The command table as plain data. */
export const described: Described[] = COMMANDS.map((command) => ({
  name: command.name,
  summary: command.summary,
  example: command.example,
  effect: command.effect,
  flags: flagsOf(command),
  fields: Object.entries(propertiesOf(z.toJSONSchema(command.output))).map(([name, schema]) => ({
    name,
    type: typeOf(schema),
    description: schema.description ?? "",
  })),
}));

function propertiesOf(schema: Schema): Record<string, Schema> {
  return (schema.properties ?? {}) as Record<string, Schema>;
}

function flagsOf({ input }: Command): Flag[] {
  const whole = z.toJSONSchema(input, { io: "input" });
  return Object.entries(propertiesOf(whole))
    .filter(([, schema]) => schema.cli !== false)
    .map(([name, schema]) => {
      const kinds: Record<string, Flag["kind"]> = {
        string: "string",
        boolean: "boolean",
        integer: "number",
        number: "number",
      };
      const kind = schema.repeatable ? "list" : (kinds[String(schema.type)] ?? "json");
      const hasDefault = schema.default !== undefined && kind !== "boolean";
      const isRequired = whole.required?.includes(name) || name === "observation";
      const note = hasDefault ? ` (default: ${schema.default})` : isRequired ? " (required)" : "";
      return {
        name,
        kind,
        placeholder: String(schema.placeholder ?? schema.enum?.join("|") ?? (kind === "number" ? "n" : kind)),
        description: `${schema.description ?? ""}${note}`,
        stdin: (schema.stdin ?? false) as Flag["stdin"],
      };
    });
}

function typeOf(schema: Schema): string {
  if (schema.anyOf) return (schema.anyOf as Schema[]).map(typeOf).join(" or ");
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => `\`${value}\``).join(", ");
  if (schema.type === "object") return `{ ${Object.keys(propertiesOf(schema)).join(", ")} }`;
  if (schema.type === "array") {
    const item = schema.items as Schema;
    return Object.keys(propertiesOf(item)).length > 8 ? "list" : `list of ${typeOf(item)}`;
  }
  return [schema.type].flat().join(" or ");
}
