import { RdpError } from "../protocol/errors.ts";

export const DEFAULT_HOLD_MS = 30_000;

/** Lets go of a mouse button that the agent pressed and then forgot. */
export class ButtonHold {
  readonly #letGo: () => void;
  #timer: NodeJS.Timeout | undefined;
  #expiredAfterMs: number | undefined;

  constructor(letGo: () => void) {
    this.#letGo = letGo;
  }

  begin(ms: number): void {
    this.end();
    this.#timer = setTimeout(() => {
      this.end();
      this.#expiredAfterMs = ms;
      this.#letGo();
    }, ms).unref();
  }

  /** More input shows that the agent is still at it. */
  extend(): void {
    this.#timer?.refresh();
  }

  end(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#expiredAfterMs = undefined;
  }

  /** A release that comes too late must not pass for the end of the drag that was meant. It is told so once. */
  checkNotExpired(): void {
    const ms = this.#expiredAfterMs;
    if (ms === undefined) return;
    this.end();
    throw new RdpError(
      "not_delivered",
      `The button was let go by itself, after ${ms} ms without input.`,
      "Look at what that did. --hold-ms on `mouse down` allows longer.",
    );
  }
}
