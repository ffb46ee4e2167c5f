import type { Host } from "../host/host.ts";
import { OnDemand } from "../host/on-demand.ts";

/** The way to a session's host. It connects on first use, and again after a loss. */
export class Route {
  readonly isLocal: boolean;
  readonly #host: OnDemand<Host>;

  constructor(isLocal: boolean, connect: (signal: AbortSignal) => Promise<Host>) {
    this.isLocal = isLocal;
    this.#host = new OnDemand(connect);
  }

  get name(): string {
    return this.#host.last?.name ?? "";
  }

  host(signal: AbortSignal): Promise<Host> {
    return this.#host.get(signal);
  }

  /** Makes the next use connect anew. */
  drop(): void {
    this.#host.last?.close();
  }

  close(): void {
    this.#host.close();
  }
}
