import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { scoped } from "../../async/abort.ts";
import { Changes } from "../../async/changes.ts";
import type { Endpoint } from "../endpoint/endpoint.ts";

/**
 * FreeRDP's only way to the server: a socket in its private folder. So `--via` needs no port that others could
 * use, and FreeRDP's connection cannot outlast the broker.
 */
export class Relay {
  /** Why the last connection could not be made. */
  failure: unknown;
  readonly #server: Server;
  readonly #endpoint: Endpoint;
  readonly #closing = new AbortController();
  readonly #lines = new Set<Duplex>();
  readonly #news = new Changes();
  #heard = 0;
  #mayDial = true;

  static async open(path: string, endpoint: Endpoint): Promise<Relay> {
    const relay = new Relay(endpoint);
    await once(relay.#server.listen(path), "listening");
    return relay;
  }

  private constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#server = createServer((client) => this.#carry(client.on("error", () => {})));
  }

  /** FreeRDP would try a refused password again, so it gets one connection until it has logged in. */
  allowAnother(): void {
    this.#mayDial = true;
  }

  /** Whether the server sends anything within `ms`. */
  hears(ms: number, signal: AbortSignal): Promise<boolean> {
    const before = this.#heard;
    return this.#news.until(() => this.#heard > before, signal, ms);
  }

  /** Waits until the server has been silent for `quietMs`, or `limitMs` are over. */
  async rests(quietMs: number, limitMs: number, signal: AbortSignal): Promise<void> {
    const end = performance.now() + limitMs;
    while (performance.now() < end && (await this.hears(quietMs, signal)));
  }

  close(): void {
    this.#closing.abort();
    this.#server.close();
    // Input that is still on its way out must arrive.
    for (const line of this.#lines) line.end(() => line.destroy());
  }

  async #carry(client: Socket): Promise<void> {
    try {
      if (!this.#mayDial) return void client.destroy();
      this.#mayDial = false;
      const { stream } = await scoped([this.#closing.signal], (signal) => this.#endpoint.dial(signal));
      this.#lines.add(stream);
      client.pipe(stream).pipe(client);
      stream.on("data", () => {
        this.#heard++;
        this.#news.notify();
      });
      stream.once("close", () => {
        this.#lines.delete(stream);
        client.destroySoon();
      });
    } catch (error) {
      this.failure = error;
      client.destroy();
    }
  }
}
