import { expect, test } from "vitest";
import { contains, wholeOf } from "../../../src/desktop/geometry.ts";
import { changedBoxes, columnsOf, inStrips } from "../../../src/desktop/x11/change-map.ts";
import { fc } from "../../seeded.ts";

test("the boxes stay on the screen and cover every changed pixel once", async () => {
  const side = fc.integer({ min: 1, max: 300 });
  await fc.assert(
    fc.property(side, side, fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(2))), (width, height, changes) => {
      const screen = { width, height };
      const columns = columnsOf(screen);
      const map = Buffer.alloc(columns.length * height * 3);
      const pixels = changes.map(([x, y, channel]) => ({
        x: x % width,
        y: y % height,
        width: 1,
        height: 1,
        channel,
      }));
      for (const { x, y, channel } of pixels)
        map[(y * columns.length + columns.findLastIndex((column) => column.x <= x)) * 3 + channel] = 1;

      const boxes = changedBoxes(map, screen, 4);
      expect(boxes.every((box) => contains(wholeOf(screen), box))).toBe(true);
      expect(boxes.length).toBeLessThanOrEqual(pixels.length);
      const parts = inStrips(boxes, screen).flat();
      for (const pixel of pixels) expect(parts.filter((box) => contains(box, pixel))).toHaveLength(1);
    }),
  );
});
