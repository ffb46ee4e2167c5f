import { readFile } from "node:fs/promises";
import sharp from "sharp";
import { expect, test } from "vitest";
import { findLikenesses } from "../../src/perception/image/match.ts";
import { templateOf } from "../../src/perception/image/template.ts";
import { type Box, decodePng } from "../rig/pixels.ts";
import { fc } from "../seeded.ts";

const { signal } = new AbortController();
const png = await readFile(new URL("../../docs/images/gedit.png", import.meta.url));
const screen = decodePng(png);

const cut = ({ x, y, width, height }: Box) => sharp(png).extract({ left: x, top: y, width, height });
const rgba = async (image: Buffer) => sharp(image).ensureAlpha().raw().toBuffer();

test("any part of a real screen with something in it is found, as a PNG or a JPEG", async () => {
  const side = fc.integer({ min: 24, max: 120 });
  const boxes = fc.record({ x: fc.nat(200), y: fc.nat(60), width: side, height: side });
  await fc.assert(
    fc.property(boxes, fc.constantFrom("png", "jpeg"), async (box, format) => {
      const image = await cut(box)
        .toFormat(format, format === "jpeg" ? { quality: 85 } : {})
        .toBuffer();
      const template = templateOf(await rgba(image), box);
      fc.pre(template.spread.filter((spread) => spread > 20_000).length > 30);
      const found = await findLikenesses(screen, template, signal);
      expect(found).toContainEqual({ box, score: expect.closeTo(1, 1), isSure: true });
    }),
    { numRuns: 15 },
  );
});

test("a place that differs in one detail is not sure, unless the template is transparent there", async () => {
  const box = { x: 0, y: 0, width: 300, height: 120 };
  const pixels = await rgba(await cut(box).toBuffer());
  const stroke = (...colour: number[]) => {
    for (let y = 20; y < 28; y++) pixels.set(colour, (y * box.width + 200) * 4);
    return findLikenesses(screen, templateOf(pixels, box), signal);
  };
  expect(await stroke(0, 0, 0, 255)).toMatchObject([{ box, isSure: false }]);
  expect(await stroke(0, 0, 0, 0)).toEqual([{ box, isSure: true, score: 1 }]);
});

test("a picture that is not there is not found", async () => {
  const box = { x: 0, y: 0, width: 100, height: 100 };
  const template = templateOf(await rgba(await cut(box).flop().toBuffer()), box);
  expect(await findLikenesses(screen, template, signal)).toEqual([]);
});
