import { expect, it } from "vitest";
import { fill, partsOf } from "../../src/flows/format/template.ts";
import { disproof } from "../../src/flows/run/compare.ts";
import { fc } from "../seeded.ts";

const awkward = fc
  .array(fc.oneof(fc.constantFrom("{{ b }}", "{{", "}}", "$&", "\n"), fc.string()))
  .map((parts) => parts.join(""));

it("puts any value in as it is, and never reads it again", async () => {
  await fc.assert(
    fc.property(awkward, (a) => {
      const scope = new Map(Object.entries({ a, b: "read again" }));
      expect(fill({ list: ["{{a}}", "<{{ a }}|{{ a }}>"] }, scope)).toEqual({ list: [a, `<${a}|${a}>`] });
    }),
  );
});

it.each([
  ["{{ row.invoice_no }}", "007"],
  ["{{ row.Invoice No }}", "007"],
  ['{{ row["Net (€)"] }}', "1,50"],
  ["{{ row.tags[1] }}", "b"],
  ["{{ row.tags }}", ["a", "b"]],
  ['{"n":{{ row.n }}}', '{"n":2}'],
  ["{{{ row.n }}}", "{2}"],
  ['{{ "{{" }} row.n }}', "{{ row.n }}"],
])("fills in %s", (template, value) => {
  const row = { "Invoice No": "007", "Net (€)": "1,50", tags: ["a", "b"], n: 2 };
  expect(fill(template, new Map([["row", row]]))).toEqual(value);
});

it("reaches nothing but data", () => {
  for (const text of ["{{ 1+1 }}", "{{ a() }}", "{{ a | upper }}", "{{ a", "{{}}"])
    expect(partsOf(text)).toBeUndefined();
  for (const text of ["{{ row.constructor }}", "{{ row.__proto__ }}", "{{ process }}"])
    expect(() => fill(text, new Map([["row", {}]]))).toThrow("has no value");
});

it.each([
  [{ value: "12.50", equals: 12.5 }, true],
  [{ value: "12.50", equals: "12.5" }, false],
  [{ value: "", equals: 0 }, false],
  [{ value: "TRUE", equals: true }, true],
  [{ value: "No" }, false],
  [{ value: [] }, false],
  [{ value: "x" }, true],
  [{ value: ["ab"], contains: "a" }, false],
  [{ value: "10", at_least: 9, at_most: 10 }, true],
])("judges %j as %s", (comparison, holds) => {
  expect(disproof(comparison) === undefined).toBe(holds);
});

it("does not guess what 1,234 is", () => {
  expect(() => disproof({ value: "1,234", at_least: 5 })).toThrow("not a number");
});
