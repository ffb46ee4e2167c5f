import type { Duplex } from "node:stream";
import { RdpError } from "../../protocol/errors.ts";

/** Reading stops here until it is asked for, so a server cannot send faster than we decode. */
const READ_AHEAD_BYTES = 1024 * 1024;

/** Reads a stream in pieces of exact lengths. Whoever asks for one has checked its length. */
export class Wire {
  /** The `performance.now()` at which bytes last came. */
  heardAt = performance.now();
  readonly #stream: Duplex;
  #chunks: Buffer[] = [];
  #length = 0;
  #wanted = 0;
  #wake = (): void => {};
  #loss: RdpError | undefined;

  constructor(stream: Duplex, name: string) {
    this.#stream = stream;
    const lose = (): void => {
      this.#loss = new RdpError("disconnected", `The link to ${name} was lost.`, "See the server's log.");
      this.#wake();
    };
    stream.on("data", this.#take).on("end", lose).on("close", lose);
  }

  async bytes(length: number): Promise<Buffer> {
    while (this.#length < length) {
      if (this.#loss) throw this.#loss;
      this.#wanted = length;
      this.#stream.resume();
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    if ((this.#chunks[0]?.length ?? 0) < length) this.#chunks = [Buffer.concat(this.#chunks)];
    const [first = Buffer.alloc(0)] = this.#chunks;
    if (first.length > length) this.#chunks[0] = first.subarray(length);
    else this.#chunks.shift();
    this.#length -= length;
    return first.subarray(0, length);
  }

  async number(bytes: 1 | 2 | 4): Promise<number> {
    return (await this.bytes(bytes)).readUIntBE(0, bytes);
  }

  async skip(length: number): Promise<void> {
    for (let left = length; left > 0; left -= READ_AHEAD_BYTES)
      await this.bytes(Math.min(left, READ_AHEAD_BYTES));
  }

  /** Everything leaves in one write. */
  send(...messages: Buffer[]): void {
    this.#stream.write(Buffer.concat(messages));
  }

  /** Gives the stream up, for TLS to take over. What has come early is no part of that, and is dropped. */
  detach(): Duplex {
    return this.#stream.off("data", this.#take);
  }

  /** Without TLS's goodbye, which crashes wayvnc 0.5. */
  close(): void {
    this.#stream.off("data", this.#take).resume().destroy();
    this.#loss ??= new RdpError("disconnected", "The link was closed.", "Try again.");
    this.#chunks = [];
    this.#length = 0;
    this.#wake();
  }

  readonly #take = (chunk: Buffer): void => {
    this.heardAt = performance.now();
    this.#chunks.push(chunk);
    this.#length += chunk.length;
    if (this.#length >= this.#wanted) this.#wake();
    if (this.#length >= Math.max(this.#wanted, READ_AHEAD_BYTES)) this.#stream.pause();
  };
}

/** Numbers of 1, 2 or 4 bytes each, most significant first: `pack("12", a, b)`. */
export function pack(widths: string, ...numbers: number[]): Buffer {
  const bytes = [...widths].flatMap((width, at) =>
    [24, 16, 8, 0].slice(-Number(width)).map((shift) => (numbers[at] ?? 0) >>> shift),
  );
  return Buffer.from(bytes);
}

/** What a server says, made fit for a message. */
export function printable(said: Buffer): string {
  return said
    .toString("utf8", 0, 200)
    .replaceAll(/\p{Cc}+/gu, " ")
    .trim();
}
