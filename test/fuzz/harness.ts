// FUZZ_ROUNDS=100 npx vitest run test/fuzz tries a hundred times as much, from a new seed.
import { createContext, Script } from "node:vm";
import { test } from "vitest";
import { RdpError } from "../../src/protocol/errors.ts";
import { fc } from "../seeded.ts";

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 1);
const SEED = process.env.FUZZ_ROUNDS ? { seed: Date.now() } : {};
const MUTANTS = 100 * ROUNDS;
const SWOLLEN = 6 * ROUNDS;
const HANG_MS = 20_000;
/** Below this, time says more about the machine than about the parser. */
const NOTICEABLE_MS = 150;
const GROWTH = 8;

export interface Parser {
  /** Inputs that it takes, and which together reach all of it. */
  samples: (string | Buffer)[];
  parse(input: Buffer): unknown;
  /** Pieces whose repetition has once made it slow, which every run tries wherever they occur in a sample. */
  swellings?: string[];
  /** The longest input that can reach it, if that is short. */
  maxBytes?: number;
}

const ODD = [
  ..."\0\r\n\t \"'\\[]{}()*?%$#:,.-+=@|!&",
  ...["\ufeff", "\u2028", "😀", "__proto__", "constructor", "null", "-1", "1e999", "4294967296", "[]", "{}"],
].map((piece) => Buffer.from(piece));
const EXTREME = ["ff", "80", "ffff", "ffffffff", "7fffffff", "00000000"].map((hex) =>
  Buffer.from(hex, "hex"),
);

/** Damaged samples must give a result or an RdpError, and swollen ones must take time in step with their length. */
export function fuzz(name: string, parser: Parser): void {
  const samples = parser.samples.map((sample) => Buffer.from(sample));
  test(`${name}: any input gives a result or a refusal, in linear time`, {
    timeout: 60_000 * ROUNDS,
  }, async () => {
    for (const sample of samples) await parser.parse(sample);
    await fc.assert(
      fc.property(mutantsOf(samples), async (input) => void (await cost(parser, input))),
      { numRuns: MUTANTS, ...SEED },
    );
    const places = fc.record({
      sample: fc.constantFrom(...samples),
      at: fc.nat(),
      length: fc.oneof(fc.constant(1), fc.integer({ min: 2, max: 8 })),
    });
    const known = (parser.swellings ?? []).flatMap((piece) =>
      samples
        .map((sample) => ({ sample, at: sample.indexOf(piece), length: piece.length }))
        .filter(({ at }) => at >= 0),
    );
    for (const { sample, at, length } of [
      ...known,
      ...(await fc.sample(places, { numRuns: SWOLLEN, ...SEED })),
    ])
      await checkGrowth(parser, sample, at % sample.length, length);
  });
}

function mutantsOf(samples: Buffer[]) {
  const piece = fc.oneof(
    fc.constantFrom(...ODD, ...EXTREME, Buffer.alloc(0)),
    fc.uint8Array({ maxLength: 3 }),
    fc
      .tuple(fc.constantFrom(...samples), fc.nat(), fc.nat(30))
      .map(([sample, at, length]) => sample.subarray(at % sample.length).subarray(0, length)),
  );
  const edit = fc.record({
    at: fc.nat(),
    cut: fc.constantFrom(0, 1, 5, "same", "same", "word", "rest"),
    piece,
  });
  return fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([sample, edits]) =>
      edits.reduce((bytes, { at, cut, piece }) => {
        let start = at % (bytes.length + 1);
        const lengths = { same: piece.length, rest: bytes.length, word: 0 };
        if (cut === "word") {
          const word = /"[^"]*"|[\w.-]+/g;
          word.lastIndex = start;
          const found = word.exec(bytes.toString("latin1"));
          [start, lengths.word] = [found?.index ?? start, found?.[0].length ?? 0];
        }
        const end = start + (typeof cut === "number" ? cut : lengths[cut]);
        return Buffer.concat([bytes.subarray(0, start), piece, bytes.subarray(end)]);
      }, sample),
    );
}

/** With a piece repeated, and then with a wrong end too, which is what makes a regular expression go back. */
async function checkGrowth(parser: Parser, sample: Buffer, at: number, length: number): Promise<void> {
  const piece = sample.subarray(at, at + length);
  const most = parser.maxBytes ?? (ROUNDS > 1 ? 100_000 : 30_000);
  for (const end of [sample.subarray(at), Buffer.from("\x01")]) {
    const swollen = (bytes: number) =>
      Buffer.concat([sample.subarray(0, at), Buffer.alloc(bytes - (bytes % piece.length), piece), end]);
    if ((await cost(parser, swollen(most))) < NOTICEABLE_MS) continue;
    const least = async (input: Buffer) => Math.min(await cost(parser, input), await cost(parser, input));
    const [small, large] = [await least(swollen(Math.floor(most / GROWTH))), await least(swollen(most))];
    if (large < NOTICEABLE_MS || large < 3 * GROWTH * small) continue;
    const where = `${JSON.stringify(`${piece}`)} after ${JSON.stringify(`${sample.subarray(0, at)}`.slice(-40))}`;
    throw new Error(`${GROWTH} times as much of ${where} takes ${large} ms, against ${small} ms.`);
  }
}

/** A regular expression that never ends cannot be stopped by a timer. */
const watched = { script: new Script("run()"), context: createContext({}) };

/** The processor time that an input takes, in milliseconds. */
async function cost({ parse }: Parser, input: Buffer): Promise<number> {
  const before = process.threadCpuUsage();
  try {
    watched.context.run = () => parse(input);
    await watched.script.runInContext(watched.context, { timeout: HANG_MS });
  } catch (cause) {
    if (!(cause instanceof RdpError) || cause.code === "internal")
      throw new Error(`${cause} for ${JSON.stringify(input.toString("latin1", 0, 700))}`, { cause });
  }
  const { user, system } = process.threadCpuUsage(before);
  return (user + system) / 1000;
}
