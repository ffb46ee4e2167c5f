import { expect, test } from "vitest";
import { area, type Box, contains, grown, intersection } from "../../src/desktop/geometry.ts";
import { changedRegions, changesBetween, looksDifferent } from "../../src/screen/difference.ts";
import { blackFrame, crop, type Frame, paint } from "../../src/screen/frame.ts";
import { fc } from "../seeded.ts";

// Neither side is a whole number of cells or bands.
const SCREEN = { x: 0, y: 0, width: 125, height: 107 };
const BLACK = blackFrame(SCREEN);

const between = (min: number, max: number) => fc.integer({ min, max });
const boxes = fc
  .record({ x: between(0, 124), y: between(0, 106), width: between(1, 40), height: between(1, 40) })
  .map((box) => intersection(box, SCREEN) as Box);
const colours = fc.array(fc.constantFrom(0, 1, 128, 255), { minLength: 3, maxLength: 3 });

const filled = (frame: Frame, box: Box, colour = [255, 255, 255]) =>
  paint(frame, [{ box, rgb: Buffer.alloc(area(box) * 3, Buffer.from(colour)) }]);
const frames = fc
  .array(fc.tuple(boxes, colours), { maxLength: 4 })
  .map((fills) => fills.reduce((frame, [box, colour]) => filled(frame, box, colour), BLACK));

function differingPixels(before: Frame, after: Frame, region: Box) {
  const [a, b] = [crop(before, region), crop(after, region)];
  return Array.from({ length: area(region) }, (_, index) => ({
    box: {
      x: region.x + (index % region.width),
      y: region.y + Math.floor(index / region.width),
      width: 1,
      height: 1,
    },
    contrast: Math.max(
      ...[0, 1, 2].map((c) => Math.abs(Number(a[index * 3 + c]) - Number(b[index * 3 + c]))),
    ),
  })).filter(({ contrast }) => contrast > 0);
}

test("accounts for every changed pixel of a region once, and for none outside it", async () => {
  await fc.assert(
    fc.property(frames, frames, fc.oneof(boxes, fc.constant(SCREEN)), (before, after, region) => {
      const changes = changesBetween(before, after, region);
      const truth = differingPixels(before, after, region);
      const strongest = (all: { contrast: number }[]) => Math.max(0, ...all.map(({ contrast }) => contrast));
      expect(changes.reduce((sum, { pixels }) => sum + pixels, 0)).toBe(truth.length);
      expect(truth.filter((pixel) => !changes.some(({ box }) => contains(box, pixel.box)))).toEqual([]);
      expect(changes.filter(({ box }) => !contains(region, box))).toEqual([]);
      expect(strongest(changes)).toBe(strongest(truth));
      expect(changesBetween(after, before, region)).toEqual(changes);
    }),
    { numRuns: 100 },
  );
});

test("gives a filled box exactly, unless it is ignored", async () => {
  await fc.assert(
    fc.property(boxes, (box) => {
      const after = filled(BLACK, box, [0, 0, 9]);
      expect(changesBetween(BLACK, after)).toEqual([{ box, pixels: area(box), contrast: 9 }]);
      expect(changesBetween(BLACK, after, SCREEN, [box])).toEqual([]);
    }),
  );
});

test("joins changes that are close, and keeps apart those that are not", async () => {
  await fc.assert(
    fc.property(boxes, boxes, (a, b) => {
      const { length } = changesBetween(BLACK, filled(filled(BLACK, a), b));
      if (intersection(grown(a, 16, 8), b)) expect(length).toBe(1);
      if (!intersection(grown(a, 24, 16), b)) expect(length).toBe(2);
    }),
  );
});

test("does not join the two edges of the screen", () => {
  const right = filled(BLACK, { x: 124, y: 0, width: 1, height: 107 });
  expect(changesBetween(BLACK, filled(right, { x: 0, y: 0, width: 1, height: 107 }))).toHaveLength(2);
});

test("overlooks a caret that blinks, but not one that moves", async () => {
  const carets = fc.record({
    x: between(0, 40),
    y: between(0, 80),
    width: fc.constantFrom(1, 2, 9),
    height: between(14, 24),
  });
  await fc.assert(
    fc.property(carets, (caret) => {
      const shown = filled(BLACK, caret);
      expect(looksDifferent(BLACK, shown)).toBe(false);
      expect(looksDifferent(shown, filled(BLACK, { ...caret, x: caret.x + 50 }))).toBe(true);
    }),
  );
});

test("looks different exactly when there are regions to show", async () => {
  await fc.assert(
    fc.property(frames, frames, fc.option(boxes, { nil: undefined }), (before, after, region) => {
      expect(looksDifferent(before, after, region)).toBe(changedRegions(before, after, region).length > 0);
    }),
  );
});

test("takes a resized screen as changed all over", () => {
  expect(changedRegions(blackFrame({ width: 10, height: 10 }), BLACK)).toEqual([SCREEN]);
});
