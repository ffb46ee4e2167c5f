import { expect, test } from "vitest";
import { z } from "zod";
import type { Schema } from "../../src/protocol/schemas.ts";
import { partsOf, TABLE } from "./table.ts";

/** Numbers that are only compared with what there is, and so size nothing. */
const COMPARED = "id nth from x y to_x to_y max_width older_than_days events.count".split(" ");

function isBounded(schema: Schema): boolean {
  if (schema.enum || "const" in schema) return true;
  const isShortPattern = /^\^(?!.*([*+]|,\})).*\$$/.test(String(schema.pattern).replaceAll(/\[.*?\]/g, "."));
  if (schema.type === "string") return "maxLength" in schema || isShortPattern;
  if (schema.type === "array") return "maxItems" in schema;
  if (schema.type === "object") return "maxProperties" in schema || "properties" in schema;
  return (schema.type !== "number" && schema.type !== "integer") || "maximum" in schema;
}

const unbounded = (tool: string, input: Schema) =>
  partsOf(input)
    .filter(({ path, schema }) => {
      const names = [path.at(-1), `${tool}.${path.at(-1)}`];
      const isNumber = schema.type === "number" || schema.type === "integer";
      return !isBounded(schema) && !(isNumber && COMPARED.some((name) => names.includes(name)));
    })
    .map(({ path }) => `${tool} ${path.join(".")}`);

test("every text, list and number of every command has a bound", () => {
  expect(TABLE.length).toBeGreaterThan(70);
  expect(TABLE.flatMap(({ tool, input }) => unbounded(tool, input))).toEqual([]);
});

test("a new field without one is found, at any depth", () => {
  const fields = {
    text: z.string(),
    digits: z.string().regex(/^\d+$/),
    list: z.array(z.boolean()),
    repeats: z.number().min(0),
    names: z.record(z.string().max(9), z.boolean()),
    deep: z.array(z.object({ inner: z.string().optional() })).max(1),
  };
  expect(unbounded("new", z.toJSONSchema(z.object(fields)) as Schema)).toEqual(
    ["text", "digits", "list", "repeats", "names", "deep.inner"].map((path) => `new ${path}`),
  );
});
