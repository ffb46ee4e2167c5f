import { expect, test } from "vitest";
import { redact, WITHHELD } from "../../src/audit/redact.ts";
import { partsOf, TABLE } from "../commands/table.ts";

test.each([false, true])("an argument that is added later is withheld (text kept: %s)", (keepsText) => {
  const added = { api_token: "hunter2", pin: 4711, headers: { name: "hunter2" }, codes: ["hunter2"] };
  const logged = redact({ ...added, password: "hunter2", name: "Save", until: [added] }, keepsText);
  expect(JSON.stringify(logged)).not.toMatch(/hunter2|4711/);
  expect(logged).toMatchObject({ name: "Save", api_token: WITHHELD, until: [{ pin: WITHHELD }] });
});

test("a person who is asked to approve a command is shown all of it", () => {
  const names = TABLE.filter(({ effect }) => effect !== "admin")
    .flatMap(({ input }) => partsOf(input))
    .filter(({ path, schema }) => path.length > 0 && schema.type !== "boolean" && path[0] !== "steps")
    .map(({ path }) => path.at(-1) ?? "");
  const shown = redact(Object.fromEntries(names.map((name) => [name, "value"])), true) as object;
  expect(Object.keys(shown).length).toBeGreaterThan(40);
  expect(Object.entries(shown).filter(([, value]) => value === WITHHELD)).toEqual([]);
});
