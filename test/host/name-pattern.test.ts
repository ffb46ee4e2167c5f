import { expect, test } from "vitest";
import { compilePattern } from "../../src/host/name-pattern.ts";
import { output } from "../rig/programs.ts";
import { fc } from "../seeded.ts";

test("a pattern matches the names that the shell's does", async () => {
  const pattern = fc.string({
    unit: fc.constantFrom("a", "b", ".", "+", "*", "*", "?", "[a-b]", "[!a]"),
    minLength: 1,
    maxLength: 5,
  });
  const name = fc.string({ unit: fc.constantFrom("a", "b", ".", "+", "\n"), maxLength: 5 });
  const cases = await fc.sample(fc.tuple(pattern, name), 2000);
  const input = cases
    .map(([glob, text]) => `case '${text}' in ${glob}) echo true;; *) echo false;; esac\n`)
    .join("");
  const verdicts = (await output("sh", [], { input })).toString().split("\n");
  expect(
    cases.filter(([glob, text], index) => `${compilePattern(glob).test(text)}` !== verdicts[index]),
  ).toEqual([]);
});

test("a pattern of many stars ends, and a backward range is refused", () => {
  expect(compilePattern(`${"*a".repeat(100)}*b`).test("a".repeat(255))).toBe(false);
  expect(() => compilePattern("[z-a]")).toThrow("runs backwards");
});
