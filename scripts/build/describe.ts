import { z } from "zod";
import { whyBarred } from "../../src/commands/agent-limits.ts";
import type { Command } from "../../src/commands/define.ts";
import { sessionEvent } from "../../src/commands/events.ts";
import { vocabularyOf } from "../../src/commands/flows/vocabulary.ts";
import { mayBeStep, stepSchema } from "../../src/commands/steps/step.ts";
import { COMMANDS } from "../../src/commands/table.ts";
import { flowJsonSchema } from "../../src/flows/format/json-schema.ts";
import type { Flag } from "../../src/protocol/manifest.ts";
import { type CommandSchemas, mapSchema, type Schema } from "../../src/protocol/schemas.ts";

export interface Field {
  name: string;
  type: string;
  description: string;
}

export interface Described extends CommandSchemas {
  fields: Field[];
}

/** The command table as plain data. */
export const described: Described[] = COMMANDS.map((command) => ({
  name: command.name,
  summary: command.summary,
  example: command.example,
  effect: command.effect,
  flags: flagsOf(command),
  input: schemaOf(command.input, "input"),
  output: schemaOf(command.output, "output"),
  toolGroup: command.toolGroup,
  readOnly: command.harm ? command.harm === "changes_nothing" : command.effect === "observe",
  destructive: !command.harm && command.effect !== "observe",
  barred: Object.fromEntries(
    Object.keys(command.input.shape).flatMap((flag) => {
      const reason = whyBarred(command, flag);
      return reason ? [[flag, reason]] : [];
    }),
  ),
  fields: Object.entries(propertiesOf(schemaOf(command.output, "output"))).map(([name, schema]) => ({
    name,
    type: typeOf(schema),
    description: schema.description ?? "",
  })),
}));

/** For each command that can be a step of a batch, the flags that it then lacks. */
export const steps: Record<string, string[]> = Object.fromEntries(
  COMMANDS.filter(mayBeStep).map((command) => [
    command.name,
    Object.keys(command.input.shape).filter((flag) => !(flag in stepSchema(command).shape)),
  ]),
);

export const flowSchema: Schema = flowJsonSchema(vocabularyOf(COMMANDS), (type) => schemaOf(type, "input"));

export const eventSchema: Schema = schemaOf(sessionEvent, "output");

function schemaOf(type: z.ZodType, io: "input" | "output"): Schema {
  return mapSchema(z.toJSONSchema(type, { io }) as Schema, (part) => {
    // A list that calls itself an object, as `until` does, takes one item too.
    const { type, items, minItems, maxItems, ...rest } = part;
    if (type !== "object" || !items) return part;
    return { ...rest, anyOf: [items, { type: "array", items, minItems, maxItems }] };
  });
}

function propertiesOf(schema: Schema): Record<string, Schema> {
  return schema.properties ?? {};
}

function flagsOf({ input }: Command): Flag[] {
  const whole = schemaOf(input, "input");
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
        ...(schema.positional === true && { positional: true as const }),
      };
    });
}

function typeOf(schema: Schema): string {
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => `\`${value}\``).join(", ");
  if (schema.type === "object") return `{ ${Object.keys(propertiesOf(schema)).join(", ")} }`;
  if (schema.type === "array") {
    const item = schema.items as Schema;
    return Object.keys(propertiesOf(item)).length > 8 ? "list" : `list of ${typeOf(item)}`;
  }
  return [schema.type].flat().join(" or ");
}
