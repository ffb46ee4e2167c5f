import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { fill } from "../../src/flows/format/template.ts";
import { compose, linesOf } from "../../src/flows/record/compose.ts";
import { literal, MAX_RECORDED_STEPS } from "../../src/flows/record/entries.ts";
import { Tape } from "../../src/flows/record/tape.ts";
import { scratch } from "../e2e/fixtures.ts";
import { fc } from "../seeded.ts";

const key = { step: { do: "key", keys: "F5" } };

test("any text comes back from the file as it was typed, in whatever pieces", async () => {
  const unit = fc.constantFrom(..."{{{}}\"'#:, -[]\\\n\t&*!|>%@`é世1~\u00a0\u2028", "null", "no", "😀");
  const piece = fc.string({ unit, minLength: 1 });
  await fc.assert(
    fc.property(fc.array(piece, { minLength: 1 }), piece, (pieces, note) => {
      const lines = linesOf(
        [...pieces.map((text) => ({ step: literal({ do: "type", text }) })), { ...key, note }].flatMap(
          (line, serial) => [
            { type: "begun" as const, serial, what: "typing" },
            { type: "done" as const, serial, lines: [line] },
          ],
        ),
      );
      const { steps } = parse(compose("test", lines).text);
      expect(steps.pop()).toEqual(key.step);
      expect(steps.map(({ text }: { text: string }) => fill(text, new Map())).join("")).toBe(pieces.join(""));
    }),
  );
});

test("what was under way when the broker died is a gap", async () => {
  const path = join(await scratch(), "tape");
  const tape = await Tape.open(path);
  tape.begin("a `click`");
  tape.close();
  const again = await Tape.open(path);
  again.begin("a `key`")([key]);
  again.close();
  expect(linesOf(again.entries)).toMatchObject([
    { step: { do: "fail", message: expect.stringContaining("a `click` was under way") } },
    key,
  ]);
});

test("a full recording ends in a gap, and takes no more", async () => {
  const tape = await Tape.open(join(await scratch(), "tape"));
  for (let count = 0; count < MAX_RECORDED_STEPS + 10; count++) tape.begin("a `key`")([key]);
  tape.close();
  const lines = linesOf(tape.entries);
  expect(lines).toHaveLength(MAX_RECORDED_STEPS + 1);
  expect(lines.at(-1)?.note).toContain("it was full");
});
