import type { Writable } from "node:stream";
import { RdpError } from "./errors.ts";

// A frame is two big-endian 32-bit lengths, then a JSON message, then a binary attachment (often empty).
const HEADER_BYTES = 8;
export const MAX_FRAME_BYTES = 256 * 1024 * 1024;

export function writeFrame(socket: Writable, message: object, attachment?: Buffer): void {
  const json = JSON.stringify(message);
  const length = Buffer.byteLength(json);
  const head = Buffer.allocUnsafe(HEADER_BYTES + length);
  head.writeUInt32BE(length, 0);
  head.writeUInt32BE(attachment?.length ?? 0, 4);
  head.write(json, HEADER_BYTES);
  socket.write(head);
  if (attachment?.length) socket.write(attachment);
}

export interface Frame<Message> {
  message: Message;
  attachment: Buffer;
}

/** Cuts a stream's chunks into frames. A long frame is joined once, when the whole of it is there. */
export class FrameReader<Message> {
  #chunks: Buffer[] = [];
  #length = 0;
  #needed = HEADER_BYTES;
  readonly #maxBytes: number;

  constructor(maxBytes = MAX_FRAME_BYTES) {
    this.#maxBytes = maxBytes;
  }

  read(chunk: Buffer): Frame<Message>[] {
    this.#chunks.push(chunk);
    this.#length += chunk.length;
    if (this.#length < this.#needed) return [];

    const frames: Frame<Message>[] = [];
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      this.#needed = frameLength(rest, this.#maxBytes);
      if (rest.length < this.#needed) break;
      const jsonEnd = HEADER_BYTES + rest.readUInt32BE(0);
      frames.push({
        message: messageIn(rest.toString("utf8", HEADER_BYTES, jsonEnd)),
        attachment: rest.subarray(jsonEnd, this.#needed),
      });
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    this.#length = rest.length;
    return frames;
  }
}

function frameLength(bytes: Buffer, maxBytes: number): number {
  if (bytes.length < HEADER_BYTES) return HEADER_BYTES;
  const length = HEADER_BYTES + bytes.readUInt32BE(0) + bytes.readUInt32BE(4);
  if (length <= maxBytes) return length;
  throw new RdpError("limit_exceeded", `A message is over ${maxBytes} bytes.`, "Ask for less at once.");
}

function messageIn<Message>(json: string): Message {
  try {
    return JSON.parse(json);
  } catch {
    throw new RdpError("disconnected", "What came over the broker's socket is no message.", "Try again.");
  }
}
