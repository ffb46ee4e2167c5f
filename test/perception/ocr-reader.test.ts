import { expect, test } from "vitest";
import { type Box, intersection, wholeOf } from "../../src/desktop/geometry.ts";
import { type ReadJob, ScreenReader } from "../../src/perception/ocr/reader.ts";
import { middleRow, type Piece } from "../../src/perception/ocr/text.ts";
import { blackFrame, type Frame, paint } from "../../src/screen/frame.ts";
import { fc } from "../seeded.ts";

const SCREEN = { width: 4, height: 600 };
const { signal } = new AbortController();

/** Takes each run of rows of one shade for a line of text, which says its shade. */
const readShades: ReadJob = async ({ rgb, width, height, top, bottom, known }) => {
  const pieces: Piece[] = [];
  for (let y = 0, end = 0; y < height; y = end) {
    const shade = rgb[y * width * 3];
    while (end < height && rgb[end * width * 3] === shade) end++;
    const box = { x: 0, y, width, height: end - y };
    const isWanted = middleRow(box) >= top && middleRow(box) < bottom;
    if (shade && isWanted && !known.some((other) => intersection(box, other)))
      pieces.push({ box, phrases: [{ text: String(shade), box, words: [], confidence: 1 }] });
  }
  return pieces;
};

function drawn(frame: Frame, y: number, height: number, shade: number): Frame {
  const box: Box = { x: 0, y, width: frame.width, height };
  return paint(frame, [{ box, rgb: Buffer.alloc(frame.width * height * 3, shade) }]);
}

async function read(reader: ScreenReader, frame: Frame, job = readShades) {
  const phrases = await reader.read(frame, wholeOf(frame), job, signal);
  return phrases.sort((a, b) => a.box.y - b.box.y);
}

test("after any changes, in any order of frames, it says what a first reading would", async () => {
  const stroke = fc.tuple(fc.nat(570), fc.integer({ min: 1, max: 30 }), fc.boolean());
  await fc.assert(
    fc.property(fc.array(fc.tuple(stroke, fc.nat(3)), { maxLength: 40 }), async (steps) => {
      const reader = new ScreenReader();
      const frames = [blackFrame(SCREEN)];
      for (const [[y, height, erases], back] of steps) {
        frames.unshift(drawn(frames[0] as Frame, y, height, erases ? 0 : frames.length));
        const frame = frames[back] ?? (frames[0] as Frame);
        expect(await read(reader, frame)).toEqual(await read(new ScreenReader(), frame));
      }
    }),
  );
});

test("an unchanged screen costs nothing, and one changed line only its own rows", async () => {
  let frame = blackFrame(SCREEN);
  for (let line = 0; line < 30; line++) frame = drawn(frame, line * 20, 12, line + 1);
  const reader = new ScreenReader();
  await read(reader, frame);
  const shown: number[] = [];
  const counting: ReadJob = (job) => {
    shown.push(job.height);
    return readShades(job);
  };
  await read(reader, { ...frame, bands: frame.bands.map((band) => Buffer.from(band)) }, counting);
  expect(shown).toEqual([]);
  expect((await read(reader, drawn(frame, 200, 12, 99), counting))[10]?.text).toBe("99");
  expect(shown).toHaveLength(1);
  expect(shown[0]).toBeLessThan(100);
});

test("a large screen is read in parts, with no line lost or doubled at a seam", async () => {
  let frame = blackFrame({ width: 3840, height: 2160 });
  for (let line = 0; line < 150; line++) frame = drawn(frame, line * 14, 13, line + 1);
  expect((await read(new ScreenReader(), frame)).map(({ text, box }) => [text, box.height])).toEqual(
    Array.from({ length: 150 }, (_, line) => [String(line + 1), 13]),
  );
});

test("a scrolled screen says what a first reading would, and only its ends are read", async () => {
  const page = Buffer.alloc(SCREEN.width * 3 * 1200);
  for (let y = 0; y < 1200; y++)
    if (y % 20 < 12) page.set([1 + Math.floor(y / 20), y % 20], y * SCREEN.width * 3);
  const at = (top: number) =>
    paint(blackFrame(SCREEN), [{ box: wholeOf(SCREEN), rgb: page.subarray(top * SCREEN.width * 3) }]);
  await fc.assert(
    fc.property(fc.nat(600), fc.nat(600), async (from, to) => {
      const reader = new ScreenReader();
      await read(reader, at(from));
      let rows = 0;
      const counting: ReadJob = (job) => {
        rows += job.height;
        return readShades(job);
      };
      expect(await read(reader, at(to), counting)).toEqual(await read(new ScreenReader(), at(to)));
      if (Math.abs(to - from) < 100) expect(rows).toBeLessThan(250);
    }),
  );
});
