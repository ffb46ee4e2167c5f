import { expect, test } from "vitest";
import { parseChords } from "../../src/desktop/keysyms.ts";
import { firstPressed } from "../../src/policy/chords.ts";
import { fc } from "../seeded.ts";

const presses = (rule: string, keys: string) => firstPressed([rule], parseChords(keys)) !== undefined;

test("a chord is the same in any order, letter case and spelling, and with more keys held", async () => {
  const spellings = [
    ["ctrl", "CONTROL", "Control_L", "control-r"],
    ["alt", "Option", "Alt_R", "Meta_L"],
    ["Delete", "del", "KP_Delete"],
  ];
  const chord = fc
    .tuple(...spellings.map((names) => fc.constantFrom(...names)), fc.subarray(["shift", "x", "super"]))
    .chain((parts) => fc.shuffledSubarray(parts.flat(), { minLength: parts.flat().length }));
  await fc.assert(fc.property(chord, (keys) => presses("ctrl+alt+Delete", `Tab ${keys.join("+")}`)));
});

test.for([
  ["shift+q", "Q", true],
  ["ctrl+shift+1", "ctrl+!", true],
  ["ctrl+plus", "ctrl+shift+equal", true],
  ["shift+Tab", "ISO_Left_Tab", true],
  ["ctrl+q", "ctrl q", false],
  ["ctrl+shift+q", "CTRL+Q", false],
  ["alt+F4", "alt+F5", false],
] as const)("the rule %s and the keys %s: %s", ([rule, keys, isPressed]) => {
  expect(presses(rule, keys)).toBe(isPressed);
});
