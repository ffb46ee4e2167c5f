import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { PassThrough, Transform } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { onAbort } from "../async/abort.ts";
import type { Transfers } from "../files/transfers.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import type { Pass } from "./passes.ts";
import type { Order, ParcelState } from "./wire/files.ts";

const CLAIM_MS = 30_000;

/** One file on its way between a page and the file root. */
export class Parcel {
  readonly status: ParcelState = { id: randomUUID(), state: "running", done: 0, total: 0 };
  readonly order: Order;
  readonly pass: Pass;
  /** Resolves when it has completed or failed. */
  ended: Promise<void> = Promise.resolve();
  readonly #stopping = new AbortController();
  #bytes: Transform | undefined;

  constructor(order: Order, pass: Pass) {
    this.order = order;
    this.pass = pass;
  }

  get name(): string {
    return posix.basename(this.order.path);
  }

  /** Resolves when the checks have passed. The bytes wait for `claim`. */
  async start(transfers: Transfers): Promise<void> {
    const { order, status } = this;
    const stop = onAbort(this.pass.ended, () => this.cancel("The viewer's link has ended."));
    const { bytes, work } = await (order.direction === "upload"
      ? this.#upload(transfers, order)
      : this.#download(transfers)
    ).catch((error) => {
      stop();
      throw error;
    });
    this.#bytes = bytes;
    const unclaimed = setTimeout(
      () => this.#bytes && this.cancel("The browser did not start the transfer."),
      CLAIM_MS,
    );
    this.ended = work
      .then(
        () => Object.assign(status, { state: "completed", done: status.total }),
        (error) =>
          Object.assign(status, {
            state: "failed",
            problem: messageOf(this.#stopping.signal.reason ?? error),
          }),
      )
      .then(() => {
        clearTimeout(unclaimed);
        stop();
      });
  }

  /** The stream to write an upload to, or to read a download from. It is given out only once. */
  claim(): Transform | undefined {
    const bytes = this.#bytes;
    this.#bytes = undefined;
    return bytes;
  }

  cancel(reason: string): void {
    this.#bytes = undefined;
    this.#stopping.abort(new RdpError("not_delivered", reason, "Start it again."));
  }

  async #upload(
    transfers: Transfers,
    { path, size, modifiedMs, overwrite }: Extract<Order, { direction: "upload" }>,
  ): Promise<{ bytes: Transform; work: Promise<void> }> {
    const { signal } = this.#stopping;
    // The transfer hears of a broken stream when it reads, which may be later.
    const bytes = new PassThrough().on("error", () => {});
    const transfer = await transfers.upload(
      { body: bytes, size, modifiedMs },
      { path, overwrite, umask: this.pass.umask },
      signal,
    );
    const patience = new AbortController().signal;
    onAbort(signal, () => transfer.cancel(patience));
    this.status.total = size;
    return { bytes, work: transfer.wait(patience, ({ done }) => Object.assign(this.status, { done })) };
  }

  async #download(transfers: Transfers): Promise<{ bytes: Transform; work: Promise<void> }> {
    const { signal } = this.#stopping;
    const { size, body } = await transfers.read(this.order.path, signal);
    this.status.total = size;
    const bytes = new Transform({
      transform: (chunk: Buffer, _encoding, next) => {
        this.status.done += chunk.length;
        next(null, chunk);
      },
    });
    return { bytes, work: pipeline(body, bytes, { signal }).then(() => finished(bytes, { signal })) };
  }
}
