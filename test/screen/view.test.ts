import { expect, test } from "vitest";
import { toScreen, viewOf } from "../../src/screen/view.ts";
import { fc } from "../seeded.ts";

const screen = { width: 4000, height: 4000 };
const length = fc.integer({ min: 1, max: 2000 });
const view = fc
  .tuple(
    fc.record({ x: fc.nat(2000), y: fc.nat(2000), width: length, height: length }),
    fc.option(length, { nil: undefined }),
  )
  .map(([region, maxWidth]) => viewOf(screen, region, maxWidth));

test("a pixel of an image leads to a screen pixel that it shows", async () => {
  await fc.assert(
    fc.property(view, fc.nat(), fc.nat(), (image, across, down) => {
      const point = { x: across % image.width, y: down % image.height };
      const landed = toScreen(image, point);
      for (const [axis, side] of [
        ["x", "width"],
        ["y", "height"],
      ] as const) {
        const stretch = image.region[side] / image[side];
        const offset = landed[axis] - image.region[axis];
        expect(offset).toBeGreaterThanOrEqual(Math.floor(point[axis] * stretch));
        expect(offset).toBeLessThan(Math.min((point[axis] + 1) * stretch, image.region[side]));
      }
    }),
  );
});

test("a point just outside any image is refused", async () => {
  await fc.assert(
    fc.property(view, (image) => {
      for (const [x, y] of [
        [-0.5, 0],
        [0, -1],
        [image.width, 0],
        [0, image.height],
        [Number.NaN, 0],
      ]) {
        expect(() => toScreen(image, { x, y })).toThrow(expect.objectContaining({ code: "usage" }));
      }
    }),
  );
});

test("an image is never enlarged, and keeps its proportions", () => {
  expect(viewOf({ width: 1280, height: 800 }, undefined, 5000)).toMatchObject({ width: 1280, height: 800 });
  expect(viewOf({ width: 1280, height: 800 }, undefined, 640)).toMatchObject({ width: 640, height: 400 });
});
