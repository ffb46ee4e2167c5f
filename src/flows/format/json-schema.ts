import * as z from "zod";
import { mapSchema, type Schema, standardSchema } from "../../protocol/schemas.ts";
import { CONSTRUCTS, comparison, head, stepOptions, type Vocabulary } from "./flow.ts";

/** The schema that editors check a flow file against. `flow validate` checks more, such as names. */
export function flowJsonSchema(vocabulary: Vocabulary, schemaOf: (type: z.ZodType) => Schema): Schema {
  const linked = (type: z.ZodType): Schema =>
    standardSchema(
      mapSchema(schemaOf(type), (part) => (part.steps ? { ...part, items: { $ref: "#/$defs/step" } } : part)),
    );
  const orTemplate = (part: Schema): Schema => {
    const { description, ...rest } = part;
    const isFree = part.type === "string" && !part.enum && !part.pattern;
    if (isFree || (!part.type && !part.anyOf)) return part;
    return { description, anyOf: [rest, { $ref: "#/$defs/template" }] };
  };
  const step = (name: string, open: z.ZodRawShape, fixed: z.ZodRawShape, required: string[] = []): Schema => {
    const [inner, outer] = [linked(z.object(open)), linked(z.object(fixed))];
    const filled = Object.entries(inner.properties ?? {}).map(([key, part]) => [
      key,
      mapSchema(part, orTemplate),
    ]);
    return {
      type: "object",
      properties: { do: { const: name }, ...Object.fromEntries(filled), ...outer.properties },
      required: [...new Set(["do", ...required, ...(inner.required ?? []), ...(outer.required ?? [])])],
      additionalProperties: false,
    };
  };
  const test = (name: "assert" | "if"): Schema => ({
    anyOf: [
      step(name, comparison.shape, CONSTRUCTS[name].shape, ["value"]),
      step(name, vocabulary.get("wait")?.schema.shape ?? {}, CONSTRUCTS[name].shape),
    ],
  });
  const { list, ...loop } = CONSTRUCTS.foreach.shape;
  const steps: Record<string, Schema> = {
    ...Object.fromEntries(
      [...vocabulary].map(([name, { schema }]) => [name, step(name, schema.shape, stepOptions.shape)]),
    ),
    assert: test("assert"),
    if: test("if"),
    foreach: step("foreach", { list }, loop),
    call: step("call", {}, CONSTRUCTS.call.shape),
    fail: step("fail", CONSTRUCTS.fail.shape, {}),
  };
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: "An rdp-cli flow",
    ...linked(head),
    $defs: {
      template: { type: "string", pattern: "\\{\\{" },
      step: {
        type: "object",
        properties: { do: { enum: Object.keys(steps) } },
        required: ["do"],
        allOf: Object.entries(steps).map(([name, schema]) => ({
          if: { properties: { do: { const: name } } },
          // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's own word.
          then: schema,
        })),
      },
    },
  };
}
