import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { Framebuffer } from "../../../src/desktop/vnc/framebuffer.ts";
import { BadZrle, Zrle } from "../../../src/desktop/vnc/zrle.ts";
import { fc } from "../../seeded.ts";

async function draw(screen: Framebuffer, box: Parameters<Zrle["draw"]>[1], plain: ArrayLike<number>) {
  const zrle = new Zrle();
  await zrle.draw(screen, box, deflateSync(Uint8Array.from(plain))).finally(() => zrle.close());
}

const [A, B] = [
  [1, 2, 3],
  [7, 8, 9],
];

test.for([
  ["raw", [0, ...A, ...A, ...B, ...B, ...A, ...A]],
  ["packed", [2, ...A, ...B, 0b0010_0000, 0b1000_0000]],
  ["packed in two bits", [3, ...B, ...B, ...A, 0b1010_0000, 0b0110_1000]],
  ["run-length", [128, ...A, 1, ...B, 1, ...A, 1]],
  ["palette run-length", [130, ...A, ...B, 0, 0, 129, 1, 128, 1]],
] as const)("decodes a %s tile", async ([, plain]) => {
  const screen = new Framebuffer({ width: 3, height: 2 });
  await draw(screen, { x: 0, y: 0, width: 3, height: 2 }, plain);
  expect([...screen.rgb]).toEqual([A, A, B, B, A, A].flat());
});

test("any bytes are drawn inside their box or refused", async () => {
  const kind = fc.constantFrom(0, 1, 2, 4, 16, 17, 128, 129, 130, 255);
  await fc.assert(
    fc.property(kind, fc.uint8Array({ maxLength: 80, size: "max" }), async (first, rest) => {
      const screen = new Framebuffer({ width: 6, height: 5 });
      await draw(screen, { x: 1, y: 1, width: 4, height: 3 }, [first, ...rest]).catch((error) =>
        expect(error).toBeInstanceOf(BadZrle),
      );
      for (const y of [1, 2, 3]) screen.rgb.fill(0, screen.offsetOf(1, y), screen.offsetOf(5, y));
      expect(screen.rgb.every((byte) => byte === 0)).toBe(true);
    }),
  );
});
