import { expect, test } from "vitest";
import { planKeys, readKeymap } from "../../../src/desktop/x11/keymap.ts";
import { fc } from "../../seeded.ts";

const FIRST = 8;
const keysym = fc.integer({ min: 0x20, max: 0x60 });
const row = fc.oneof(fc.constant([0, 0]), fc.tuple(keysym, keysym));

test("a plan types the start of the text exactly, and rebinds only keys that were unused", async () => {
  await fc.assert(
    fc.property(fc.array(row, { maxLength: 20 }), fc.array(keysym, { maxLength: 80 }), (others, text) => {
      const rows = [[0, 0], [0xffe1, 0], [0, 0], ...others];
      const plan = planKeys(readKeymap(FIRST, rows, [[FIRST + 1]], new Set()), text, "text");
      for (const keycode of plan.bindings.keys()) expect(rows[keycode - FIRST]).toEqual([0, 0]);

      const typed = text.slice(0, plan.count).map((wanted) => {
        const { keycode, shift } = plan.strokes.get(wanted) ?? expect.unreachable();
        return (plan.bindings.get(keycode) ?? rows[keycode - FIRST])[Number(shift)];
      });
      expect(typed).toEqual(text.slice(0, plan.count));
      expect(plan.count).toBeGreaterThanOrEqual(Math.min(text.length, 2));
    }),
  );
});

test("a chord never gets a Shift that it did not ask for from a borrowed key", () => {
  const keymap = readKeymap(
    FIRST,
    [
      [0, 0],
      [0xffe1, 0],
      [0, 0],
    ],
    [[FIRST + 1]],
    new Set(),
  );
  expect(planKeys(keymap, [0xe9, 0xe8], "chords")).toMatchObject({
    count: 1,
    bindings: new Map([[10, [0xe9, 0xe9]]]),
  });
});

test("a keycode that a busy app has yet to read is neither used nor borrowed again", () => {
  const keymap = readKeymap(
    FIRST,
    [
      [0, 0],
      [0xe9, 0xe9],
      [0, 0],
    ],
    [[]],
    new Set([9, 10]),
  );
  expect(planKeys(keymap, [0xe9], "text").count).toBe(0);
});
