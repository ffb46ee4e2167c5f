import { Changes } from "../async/changes.ts";
import { Queue } from "../async/queue.ts";
import type { Point } from "../desktop/geometry.ts";
import type { Person } from "./control-state.ts";
import { newId } from "./ids.ts";

export interface Proposal {
  /** The command with all its arguments, as the person is to read it. */
  action: string;
  reason: string;
  /** Where on the screen it goes. */
  points: Point[];
}

export interface Verdict {
  approved: boolean;
  person: Person;
}

/** The actions that wait for a person's yes. One is shown at a time. */
export class Approvals {
  readonly changes = new Changes();
  readonly #turns = new Queue();
  #open: (Proposal & { id: string }) | undefined;
  #verdict: Verdict | undefined;

  get open(): (Proposal & { id: string }) | undefined {
    return this.#open;
  }

  /** Resolves to undefined if nobody has answered within `ms`. */
  ask(proposal: Proposal, ms: number, signal: AbortSignal): Promise<Verdict | undefined> {
    return this.#turns.run(async () => {
      this.#open = { ...proposal, id: newId("a", 8) };
      this.#verdict = undefined;
      this.changes.notify();
      try {
        await this.changes.until(() => this.#verdict !== undefined, signal, ms);
        return this.#verdict;
      } finally {
        this.#open = undefined;
        this.changes.notify();
      }
    }, signal);
  }

  /** An answer names its question, so that a late one cannot approve the next. */
  answer(id: string, verdict: Verdict): void {
    if (this.#open?.id !== id || this.#verdict) return;
    this.#verdict = verdict;
    this.changes.notify();
  }
}
