import { onAbort } from "./abort.ts";

/** A limited amount of something, handed out in the order asked for. */
export class Slots {
  /** May change at any time. One taker is always let in, however much it wants. */
  capacity: number;
  readonly #waiting = new Set<{ amount: number; admit(): void }>();
  #taken = 0;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get isFull(): boolean {
    return this.#taken >= this.capacity;
  }

  /** Resolves to the way to give it back. */
  take(amount: number, signal: AbortSignal): Promise<() => void> {
    return new Promise((resolve, reject) => {
      const giveBack = (): void => {
        this.#taken -= amount;
        this.#admit();
      };
      const waiter = {
        amount,
        admit(): void {
          stop();
          resolve(giveBack);
        },
      };
      this.#waiting.add(waiter);
      const stop = onAbort(signal, () => {
        this.#waiting.delete(waiter);
        reject(signal.reason);
      });
      this.#admit();
    });
  }

  #admit(): void {
    for (const waiter of this.#waiting) {
      if (this.#taken > 0 && this.#taken + waiter.amount > this.capacity) return;
      this.#waiting.delete(waiter);
      this.#taken += waiter.amount;
      waiter.admit();
    }
  }
}
