import { Slots } from "../async/slots.ts";

const KIB = 1024;
/** What OpenSSH's server reads or writes for one request, less ssh2's allowance for headers. */
const MAX_PIECE = 254 * KIB;
const MIN_PIECE = 32 * KIB;
const FIRST_WINDOW = 256 * KIB;
const MIN_WINDOW = 2 * MIN_PIECE;
const MAX_WINDOW = 4096 * KIB;
/** The least queue that is allowed, which covers the disks and the processors at both ends. */
const MIN_QUEUE_MS = 15;
const RATE_MEMORY_MS = 1000;

/**
 * Keeps as many bytes in flight as the link holds, and half as many again. More would be no faster, and
 * would wait in the link's queue in front of the session's input and pixels.
 */
export class Pace {
  readonly #roundTripMs: () => number;
  readonly #window = new Slots(FIRST_WINDOW);
  readonly #spare: Buffer[] = [];
  #delivered = 0;
  /** The best rates, in bytes a millisecond, of this period and the one before. */
  #best = { since: performance.now(), now: 0, before: 0 };

  constructor(roundTripMs: () => number) {
    this.#roundTripMs = roundTripMs;
  }

  /** Waits for room for a piece of at most `wanted` bytes. Its buffer is only lent, until `finish`. */
  async admit(wanted: number, signal: AbortSignal): Promise<{ buffer: Buffer; finish(): void }> {
    const usual = Math.min(Math.max(Math.floor(this.#window.capacity / 8), MIN_PIECE), MAX_PIECE);
    const bytes = Math.min(wanted, usual);
    const giveBack = await this.#window.take(bytes, signal);
    // At full speed, fresh buffers would pile up faster than they are collected.
    const isReused = bytes > MAX_PIECE / 4;
    const whole = isReused ? (this.#spare.pop() ?? Buffer.allocUnsafe(MAX_PIECE)) : Buffer.allocUnsafe(bytes);
    const [startedAt, deliveredThen] = [performance.now(), this.#delivered];
    return {
      buffer: whole.subarray(0, bytes),
      finish: () => {
        if (isReused) this.#spare.push(whole);
        this.#delivered += bytes;
        this.#adjust((this.#delivered - deliveredThen) / (performance.now() - startedAt));
        giveBack();
      },
    };
  }

  #adjust(rate: number): void {
    if (performance.now() - this.#best.since > RATE_MEMORY_MS) {
      this.#best = { since: performance.now(), now: 0, before: this.#best.now };
    }
    this.#best.now = Math.max(this.#best.now, rate);
    const roundTripMs = this.#roundTripMs();
    const bytes =
      Math.max(this.#best.now, this.#best.before) * (roundTripMs + Math.max(roundTripMs / 2, MIN_QUEUE_MS));
    // Until a whole window has arrived, the rate says how little was sent, not what the link can do.
    const least = this.#delivered < FIRST_WINDOW ? FIRST_WINDOW : MIN_WINDOW;
    this.#window.capacity = Math.min(Math.max(bytes, least), MAX_WINDOW);
  }
}
