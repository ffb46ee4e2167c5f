import { Changes } from "../async/changes.ts";
import type { Point } from "../desktop/geometry.ts";
import type { ErrorCode } from "../protocol/errors.ts";

/** One thing that the agent did or tried, as a person who watches is told of it. */
export interface Deed {
  /** Counts up from 1 in each session. */
  serial: number;
  time: number;
  /** Such as `Click` or `Type 24 characters`. Never the text itself, which may be a secret. */
  summary: string;
  /** Where on the screen: one point for a click, two for a drag. */
  points: Point[];
  /** Why it was refused or cut short. */
  failure?: ErrorCode;
}

const KEPT = 100;

/** The agent's latest actions in one session. */
export class Activity {
  /** Fires when a deed is added, and when one is replaced by itself with its failure. */
  readonly changes = new Changes();
  readonly #deeds = new Map<number, Deed>();
  #serial = 0;

  /** Oldest first. */
  list(): Deed[] {
    return [...this.#deeds.values()];
  }

  add(summary: string, points: Point[] = []): Deed {
    const deed = { serial: ++this.#serial, time: Date.now(), summary, points };
    this.#deeds.delete(deed.serial - KEPT);
    this.#deeds.set(deed.serial, deed);
    this.changes.notify();
    return deed;
  }

  fail(deed: Deed, failure: ErrorCode): void {
    if (!this.#deeds.has(deed.serial)) return;
    this.#deeds.set(deed.serial, { ...deed, failure });
    this.changes.notify();
  }
}
