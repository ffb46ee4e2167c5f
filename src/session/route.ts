import { type Destination, reach } from "../host/destination.ts";
import type { Host } from "../host/host.ts";
import { OnDemand } from "../host/on-demand.ts";

/** The way to a session's host. It connects on first use, and again after a loss. */
export class Route {
  readonly destination: Destination;
  readonly isLocal: boolean;
  readonly #host: OnDemand<Host>;

  constructor(destination: Destination) {
    this.destination = destination;
    this.isLocal = destination.ssh === undefined;
    this.#host = new OnDemand((signal) => reach(destination, signal));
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
