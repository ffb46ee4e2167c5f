import { Writable } from "node:stream";
import { expect, test } from "vitest";
import { FrameReader, MAX_FRAME_BYTES, writeFrame } from "../../src/protocol/frames.ts";
import { fc } from "../seeded.ts";

test("frames come out as they went in, however the stream is cut", async () => {
  const frame = fc.record({ text: fc.string({ unit: "binary" }), bytes: fc.uint8Array() });
  await fc.assert(
    fc.property(
      fc.array(frame),
      fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 }),
      (frames, cuts) => {
        const written: Buffer[] = [];
        const socket = new Writable({ write: (chunk, _, done) => written.push(chunk) && done() });
        for (const { text, bytes } of frames) writeFrame(socket, { text }, Buffer.from(bytes));

        const stream = Buffer.concat(written);
        const reader = new FrameReader<{ text: string }>();
        const read = [];
        for (let at = 0, turn = 0; at < stream.length; turn++) {
          const end = at + cuts[turn % cuts.length];
          read.push(...reader.read(stream.subarray(at, end)));
          at = end;
        }
        expect(read).toEqual(
          frames.map(({ text, bytes }) => ({ message: { text }, attachment: Buffer.from(bytes) })),
        );
      },
    ),
  );
});

test("a frame past the limit is refused by its header alone", () => {
  const header = Buffer.alloc(8);
  header.writeUInt32BE(MAX_FRAME_BYTES, 4);
  expect(() => new FrameReader().read(header)).toThrow(expect.objectContaining({ code: "limit_exceeded" }));
});
