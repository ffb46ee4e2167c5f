import * as fc from "fast-check";
import { expect, test } from "vitest";
import { actionsFor, NOTHING_HELD } from "../../src/viewer/held.ts";
import { parsePageMessage } from "../../src/viewer/page-messages.ts";
import { BUTTONS, HOLDABLE, type Input } from "../../src/viewer/wire/messages.ts";
import { isPaste, type KeyPress, keystrokeOf } from "../../web/input/keystroke.ts";
import { WheelSteps } from "../../web/input/wheel.ts";
import { deviceScale, pixelAt } from "../../web/scale.ts";

const SEEDED = { seed: 4, numRuns: 200 };
const at = fc.record({ x: fc.nat(2000), y: fc.nat(2000) });
const keys = fc.array(fc.constantFrom(...HOLDABLE), { maxLength: 5 });
const input: fc.Arbitrary<Input> = fc.oneof(
  fc.record({
    type: fc.constant("pointer"),
    keys,
    at,
    buttons: fc.array(fc.constantFrom(...BUTTONS), { maxLength: 3 }),
  }),
  fc.record({ type: fc.constant("wheel"), keys, at, dx: fc.nat(3), dy: fc.nat(3) }),
  fc.record({ type: fc.constant("keys"), keys, chord: fc.constantFrom("a", "+", "Enter", "ж") }),
  fc.record({ type: fc.constantFrom("text", "paste"), text: fc.constant("a") }),
);

test("whatever a page sends, nothing is pressed twice, and a release leaves nothing down", async () => {
  const property = fc.property(fc.array(input), (inputs) => {
    const down = new Set<unknown>();
    let before = NOTHING_HELD;
    for (const one of [...inputs, { type: "release" } as const]) {
      const { actions, held } = actionsFor(before, one);
      before = held;
      for (const action of actions.filter((some) => "down" in some)) {
        const id = action.type === "key" ? action.keysym : action.button;
        expect(down.has(id)).toBe(!action.down);
        down[action.down ? "add" : "delete"](id);
      }
    }
    expect(down.size).toBe(0);
  });
  await fc.assert(property, SEEDED);
});

test("the page's messages are read back as sent, and other text is refused without an error", async () => {
  await fc.assert(
    fc.property(input, (one) => void expect(parsePageMessage(JSON.stringify(one))).toEqual(one)),
    SEEDED,
  );
  await fc.assert(
    fc.property(fc.oneof(fc.json(), fc.string()), (text) => parsePageMessage(text) === undefined),
    SEEDED,
  );
});

test("the picture fits its room, and any point of a pixel's picture maps to that pixel", async () => {
  const size = fc.record({
    width: fc.integer({ min: 100, max: 4000 }),
    height: fc.integer({ min: 100, max: 4000 }),
  });
  const inside = fc.double({ min: 0.01, max: 0.99, noNaN: true });
  const zoom = fc.constantFrom("fit", "fill", "actual");
  const property = fc.property(
    size,
    size,
    zoom,
    fc.constantFrom(1, 1.25, 1.5, 2, 3),
    at,
    inside,
    (screen, room, mode, ratio, point, part) => {
      const device = deviceScale(mode, screen, room, ratio);
      const scale = device / ratio;
      const shown = { x: 17.5, y: -40, width: screen.width * scale, height: screen.height * scale };
      if (mode === "actual") expect(Number.isInteger(device)).toBe(true);
      else expect(shown.width <= room.width + 1e-6 && shown.height <= room.height + 1e-6).toBe(true);
      const pointer = { x: shown.x + (point.x + part) * scale, y: shown.y + (point.y + part) * scale };
      expect(pixelAt(pointer, shown, screen)).toEqual({
        x: Math.min(point.x, screen.width - 1),
        y: Math.min(point.y, screen.height - 1),
      });
    },
  );
  await fc.assert(property, SEEDED);
});

const press = (key: string, code: string, ...down: string[]): KeyPress => ({
  key,
  code,
  ctrlKey: down.includes("ctrl"),
  altKey: down.includes("alt"),
  metaKey: down.includes("meta"),
  shiftKey: down.includes("shift"),
  altGraph: down.includes("altGraph"),
});

test.each([
  ["AltGr on Windows", press("@", "KeyQ", "ctrl", "alt", "altGraph"), false, { keys: [], chord: "@" }],
  ["Option on a Mac", press("å", "KeyA", "alt"), true, { keys: [], chord: "å" }],
  ["Alt elsewhere", press("f", "KeyF", "alt"), false, { keys: ["alt"], chord: "f" }],
  ["Command on a Mac", press("s", "KeyS", "meta", "shift"), true, { keys: ["ctrl", "shift"], chord: "s" }],
  ["Ctrl with Caps Lock", press("S", "KeyS", "ctrl"), false, { keys: ["ctrl"], chord: "s" }],
  ["Ctrl on AZERTY", press("a", "KeyQ", "ctrl"), false, { keys: ["ctrl"], chord: "a" }],
  ["Ctrl and a shifted sign", press("+", "Equal", "ctrl", "shift"), false, { keys: ["ctrl"], chord: "+" }],
  ["Shift with Caps Lock", press("a", "KeyA", "shift"), false, { keys: [], chord: "a" }],
  ["Caps Lock itself", press("CapsLock", "CapsLock"), false, undefined],
])("a key is sent for what it means: %s", (_name, pressed, isMac, expected) => {
  expect(keystrokeOf(pressed, isMac)).toEqual(expected);
});

test("only the usual keys paste", () => {
  const pastes = (pressed: KeyPress) => isPaste(keystrokeOf(pressed, false) ?? { keys: [] });
  const usual = [
    press("v", "KeyV", "ctrl"),
    press("V", "KeyV", "ctrl", "shift"),
    press("м", "KeyV", "ctrl"),
    press("Insert", "Insert", "shift"),
  ];
  expect(usual.every(pastes)).toBe(true);
  expect(
    [press("v", "KeyV"), press("v", "KeyV", "ctrl", "alt"), press("Insert", "Insert")].some(pastes),
  ).toBe(false);
});

test("each notch of a wheel is one step, and a touchpad's small moves add up", () => {
  const wheel = new WheelSteps();
  for (const notch of [53, 100, 120, -53])
    expect(wheel.add(0, notch)).toEqual({ dx: 0, dy: Math.sign(notch) });
  expect(Array.from({ length: 20 }, () => wheel.add(5, 0)?.dx).filter(Boolean)).toEqual([1, 1]);
});
