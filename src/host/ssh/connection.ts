import ssh2, { type Client } from "ssh2";
import { onAbort } from "../../async/abort.ts";
import type { Wire } from "./wire.ts";

/** The parts of ssh2 that have no public interface. package.json pins the version for them. */
interface ClientInternals {
  _callbacks: (() => void)[];
  _protocol: { ping(): void };
}

const TICK_MS = 1000;
const PING_TICKS = 2;
const DEAD_TICKS = 11;

/** One SSH connection. Its wire ends with it. */
export class Connection {
  readonly client: Client = new ssh2.Client();
  readonly wire: Wire;
  readonly #closing = new AbortController();
  /** Fires with the cause, which is not worded for users. */
  readonly closed = this.#closing.signal;
  roundTripMs = 0;

  constructor(wire: Wire) {
    this.wire = wire;
    this.client.on("error", (error) => this.close(error));
    // This comes before ssh2's own listener, which fails the open channels.
    wire.stream.on("close", () => this.close(new Error("closed by the other side")));
  }

  close(cause: unknown = new Error("closed")): void {
    this.#closing.abort(cause);
    this.wire.cut();
  }

  /**
   * Closes it after a silence. Any byte is a sign of life, since the answer to a ping may wait behind megabytes
   * on a slow link. Silence is counted in ticks, so that a pause of this process is not taken for one.
   */
  watch(): void {
    const internals = this.client as unknown as ClientInternals;
    let silentTicks = 0;
    this.wire.stream.on("data", () => (silentTicks = 0));
    const timer = setInterval(() => {
      if (++silentTicks > DEAD_TICKS) return this.close(new Error(`silent for ${DEAD_TICKS} s`));
      if (silentTicks !== PING_TICKS + 1) return;
      // Answers are matched to requests by their order.
      internals._callbacks.push(() => {});
      internals._protocol.ping();
    }, TICK_MS);
    onAbort(this.closed, () => clearInterval(timer));
  }
}
