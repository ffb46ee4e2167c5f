import { Changes } from "../async/changes.ts";

/** A command that was stopped waits this long to hear of its last write. */
const CONFIRM_MS = 500;

/** Counts the writes of one input command, to say truly what became of them. */
export class Writes {
  readonly #confirmations = new Changes();
  #sent = 0;
  #arrived = 0;

  get haveBegun(): boolean {
    return this.#sent > 0;
  }

  sending(): void {
    this.#sent++;
  }

  arrived(): void {
    this.#arrived++;
    this.#confirmations.notify();
  }

  /** For `details.dispatched`. It is unknown while any write is in doubt, even if earlier ones have arrived. */
  async fate(): Promise<boolean | "unknown"> {
    const never = new AbortController().signal;
    const isSettled = await this.#confirmations.until(() => this.#arrived >= this.#sent, never, CONFIRM_MS);
    return isSettled ? this.haveBegun : "unknown";
  }
}
