import { expect, test } from "vitest";
import { fittedSize } from "../../src/protocol/image-size.ts";
import { fc } from "../seeded.ts";

const side = fc.integer({ min: 100, max: 8192 });

test("an image for a model keeps its shape, within the longest side and 1.15 megapixels", async () => {
  await fc.assert(
    fc.property(side, side, (width, height) => {
      const fitted = fittedSize({ width, height }, 1280);
      expect(Math.max(fitted.width, fitted.height)).toBeLessThanOrEqual(1280);
      expect(fitted.width * fitted.height).toBeLessThan(1_150_000);
      expect(Math.abs(fitted.width * height - fitted.height * width)).toBeLessThan(Math.max(width, height));
    }),
  );
  expect(fittedSize({ width: 1280, height: 800 }, 1280)).toEqual({ width: 1280, height: 800 });
});
