import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Patch } from "../../src/desktop/desktop.ts";
import { type Size, wholeOf } from "../../src/desktop/geometry.ts";
import { blackFrame, crop, type Frame, paint } from "../../src/screen/frame.ts";
import { encodeUpdate } from "../../src/viewer/frame-update.ts";
import { decodeFrame, encodeTile, frameHeader } from "../../src/viewer/wire/frames.ts";

/** Few values, so that colours repeat, and that neighbours often differ in one channel only. */
const byte = fc.constantFrom(0, 0, 1, 255);

function patchOn({ width, height }: Size): fc.Arbitrary<Patch> {
  const span = (length: number) =>
    fc.tuple(fc.nat(length - 1), fc.nat(length - 1)).map((ends) => ends.sort((a, b) => a - b));
  return fc
    .tuple(span(width), span(height), fc.array(byte, { minLength: 1, maxLength: 12 }))
    .map(([[x, right], [y, bottom], pattern]) => {
      const box = { x, y, width: right - x + 1, height: bottom - y + 1 };
      return { box, rgb: Buffer.alloc(box.width * box.height * 3, Buffer.from(pattern)) };
    });
}

function drawn(shown: Frame, message: Uint8Array | undefined): Frame {
  const tiles = message ? decodeFrame(message).tiles : [];
  expect(tiles.every(({ rgba }) => rgba.every((value, at) => at % 4 < 3 || value === 255))).toBe(true);
  return paint(
    shown,
    tiles.map(({ box, rgba }) => ({ box, rgb: Buffer.from(rgba.filter((_, at) => at % 4 < 3)) })),
  );
}

test("a page that draws each update shows the screen exactly, however many frames it skips", async () => {
  const histories = fc
    .record({ width: fc.integer({ min: 1, max: 200 }), height: fc.integer({ min: 1, max: 40 }) })
    .chain((size) =>
      fc.tuple(fc.constant(size), fc.array(fc.array(patchOn(size), { maxLength: 3 }), { maxLength: 5 })),
    );
  const property = fc.property(histories, ([size, steps]) => {
    let [screen, page] = [blackFrame(size), blackFrame(size)];
    let sent: Frame | undefined;
    for (const patches of steps) {
      screen = patches.reduce((frame, patch) => paint(frame, [patch]), screen);
      page = drawn(page, encodeUpdate(sent, screen));
      sent = screen;
      expect(crop(page, wholeOf(size)).equals(crop(screen, wholeOf(size)))).toBe(true);
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 150 });
});

test("an update holds only what changed, and a change that was undone is no update", () => {
  const before = blackFrame({ width: 640, height: 480 });
  const box = { x: 301, y: 35, width: 3, height: 9 };
  const after = paint(before, [{ box, rgb: Buffer.alloc(81, 9) }]);
  expect(decodeFrame(encodeUpdate(before, after) as Buffer).tiles).toMatchObject([{ box }]);
  expect(encodeUpdate(before, paint(after, [{ box, rgb: Buffer.alloc(81) }]))).toBeUndefined();
});

test("a row of one colour takes a few bytes, however wide it is", () => {
  const box = { x: 0, y: 0, width: 8192, height: 16 };
  const rgb = Buffer.alloc(8192 * 16 * 3, Buffer.from([1, 2, 3]));
  const message = Buffer.concat([frameHeader(box), encodeTile(box, rgb, 8192 * 3)]);
  expect(message.length).toBeLessThan(16 * 8);
  expect(crop(drawn(blackFrame(box), message), box).equals(rgb)).toBe(true);
});
