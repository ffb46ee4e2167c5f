import { Queue } from "../async/queue.ts";
import type { Host } from "../host/host.ts";
import { RdpError } from "../protocol/errors.ts";

/** The way to a session's host. It connects on first use, and again after a loss. */
export class Route {
  readonly isLocal: boolean;
  readonly #connect: (signal: AbortSignal) => Promise<Host>;
  readonly #connecting = new Queue();
  #host: Host | undefined;
  #closed = false;

  constructor(isLocal: boolean, connect: (signal: AbortSignal) => Promise<Host>) {
    this.isLocal = isLocal;
    this.#connect = connect;
  }

  get name(): string {
    return this.#host?.name ?? "";
  }

  host(signal: AbortSignal): Promise<Host> {
    return this.#connecting.run(async () => {
      if (!this.#closed && (!this.#host || this.#host.closed.aborted))
        this.#host = await this.#connect(signal);
      if (this.#host && !this.#closed) return this.#host;
      this.drop();
      throw new RdpError("disconnected", "The session was disconnected.", "Connect again.");
    }, signal);
  }

  /** Makes the next use connect anew. */
  drop(): void {
    this.#host?.close();
  }

  close(): void {
    this.#closed = true;
    this.drop();
  }
}
