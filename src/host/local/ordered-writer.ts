import type { FileHandle } from "node:fs/promises";
import { fill } from "../file-system.ts";

/** Writing to the disk while more arrives leaves little for the last flush to wait for. */
const FLUSH_AHEAD_BYTES = 8 * 1024 * 1024;

interface Batch {
  position: number;
  length: number;
  buffers: Buffer[];
}

/** Writes to a file in the order asked, and nothing after a failure. Pieces that wait together go in one call. */
export class OrderedWriter {
  readonly #file: FileHandle;
  #waiting: Batch | undefined;
  #written: Promise<void> = Promise.resolve();
  #flushed: Promise<void> = Promise.resolve();
  #unflushed = 0;

  constructor(file: FileHandle) {
    this.#file = file;
  }

  write(buffer: Buffer, position: number): Promise<void> {
    if (!this.#waiting || this.#waiting.position + this.#waiting.length !== position) {
      const batch: Batch = { position, length: 0, buffers: [] };
      this.#waiting = batch;
      this.#written = this.#written.then(() => this.#writeBatch(batch));
    }
    this.#waiting.buffers.push(buffer);
    this.#waiting.length += buffer.length;
    return this.#written;
  }

  flush(): Promise<void> {
    return this.#flushed.then(() => this.#file.sync());
  }

  async #writeBatch(batch: Batch): Promise<void> {
    if (this.#waiting === batch) this.#waiting = undefined;
    const { position, length, buffers } = batch;
    const file = this.#file;
    // A disk that fills up takes a part, and gives the reason at the next write.
    if ((await file.writev(buffers, position)).bytesWritten < length) {
      await fill(
        Buffer.concat(buffers),
        async (rest, at) => (await file.write(rest, 0, rest.length, position + at)).bytesWritten,
      );
    }
    this.#unflushed += length;
    if (this.#unflushed < FLUSH_AHEAD_BYTES) return;
    this.#unflushed = 0;
    // The system reports a failed write to the disk only once, so `flush` must see this one's.
    this.#flushed = this.#flushed.then(() => file.datasync());
    this.#flushed.catch(() => {});
  }
}
