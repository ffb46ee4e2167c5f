import { Changes } from "../async/changes.ts";
import type { Control } from "./control.ts";
import { isPrivate, type Person } from "./control-state.ts";

/** Whether a flow is being recorded in a session, and who has agreed to be part of it. */
export class Recording {
  readonly changes = new Changes();
  readonly #control: Control;
  /** Undefined while nothing is recorded. A yes ends with the recording that it was given to. */
  #agreed: Set<string> | undefined;

  constructor(control: Control) {
    this.#control = control;
  }

  get isOn(): boolean {
    return this.#agreed !== undefined;
  }

  turn(on: boolean): void {
    this.#agreed = on ? new Set() : undefined;
    this.changes.notify();
  }

  answer({ id }: Person, agrees: boolean): void {
    if (agrees) this.#agreed?.add(id);
    else this.#agreed?.delete(id);
    this.changes.notify();
  }

  hasAgreed({ id }: Person): boolean {
    return this.#agreed?.has(id) ?? false;
  }

  /** Whether what this person does just now may be kept. */
  includes(person: Person): boolean {
    return this.hasAgreed(person) && !isPrivate(this.#control.state);
  }
}
