import { expect, test } from "vitest";
import { hasFollowed } from "../../src/commands/window-place.ts";

const from = { x: 0, y: 0, width: 63, height: 68 };
const to = { x: 201, y: 101, width: 400, height: 300 };

test("a window that has been moved but not yet resized has not followed", () => {
  expect(hasFollowed({ from, to }, { ...from, x: 201, y: 101 })).toBe(false);
  expect(hasFollowed({ from, to }, { ...to, x: 0, y: 0 })).toBe(false);
});

test("a rounded size counts, and so does one that was not to change", () => {
  expect(hasFollowed({ from, to }, { ...to, width: 396 })).toBe(true);
  expect(hasFollowed({ from, to: { ...from, x: 201 } }, { ...from, x: 200 })).toBe(true);
});
