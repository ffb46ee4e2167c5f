import { expect, test } from "vitest";
import { keysymsOfText, parseChords } from "../../src/desktop/keysyms.ts";
import { fc } from "../seeded.ts";

const [CTRL, SHIFT, ALT, SUPER] = [0xffe3, 0xffe1, 0xffe9, 0xffeb];

test.each([
  ["ctrl+a Delete", [[CTRL, 0x61], [0xffff]]],
  ["  CTRL+Shift+S\tENTER ", [[CTRL, SHIFT, 0x73], [0xff0d]]],
  ["A", [[0x41]]],
  ["ctrl++ ctrl+- +", [[CTRL, 0x2b], [CTRL, 0x2d], [0x2b]]],
  [
    "alt+f4 cmd+ArrowLeft",
    [
      [ALT, 0xffc1],
      [SUPER, 0xff51],
    ],
  ],
  ["PageDown page_down Page-Down pgdn", [[0xff56], [0xff56], [0xff56], [0xff56]]],
  ["backspace esc space kp_enter", [[0xff08], [0xff1b], [0x20], [0xff8d]]],
  ["Eacute eacute é 日", [[0xc9], [0xe9], [0xe9], [0x10065e5]]],
])("%j is read as chords", (text, chords) => {
  expect(parseChords(text)).toEqual(chords);
});

test.each(["ctrl+", "ctrl + s", "+a", "ctrl+nosuchkey", "hello", "constructor", "__proto__", "\u0007"])(
  "%j is refused",
  (text) => {
    expect(() => parseChords(text)).toThrow(expect.objectContaining({ code: "usage" }));
  },
);

test("any text is either read as chords or refused as wrong usage", async () => {
  const part = fc.oneof(
    fc.constantFrom("+", " ", "ctrl", "F1", "İ"),
    fc.string({ unit: "binary", maxLength: 2 }),
  );
  await fc.assert(
    fc.property(fc.string({ unit: part }), (text) => {
      let chords: number[][];
      try {
        chords = parseChords(text);
      } catch (error) {
        expect(error).toMatchObject({ code: "usage" });
        return;
      }
      for (const keysym of chords.flat()) expect(keysym).toBeGreaterThanOrEqual(0x20);
    }),
  );
});

test("each line ending is one Enter, and a character beyond 16 bits is one key", () => {
  expect(keysymsOfText("a\r\n\n\r\t😀")).toEqual([0x61, 0xff0d, 0xff0d, 0xff0d, 0xff09, 0x101f600]);
});

test("a control character is refused with its place", () => {
  expect(() => keysymsOfText("ab\u001bc")).toThrow("U+001B at offset 2");
});
