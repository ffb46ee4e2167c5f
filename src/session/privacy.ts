import { abortable } from "../async/abort.ts";
import type { PrivacyMark } from "../desktop/desktop.ts";
import type { RdpError } from "../protocol/errors.ts";
import type { Control } from "./control.ts";
import { type ControlState, isPrivate, privateRefusal } from "./control-state.ts";

/** Keeps Private and the display's own mark of it in step, and keeps the agent from looking meanwhile. */
export class Privacy {
  readonly #control: Control;
  #mark: PrivacyMark | undefined;
  #wasOurs: boolean;
  #unwritten = 0;
  #writes: Promise<unknown> = Promise.resolve();

  constructor(control: Control) {
    this.#control = control;
    this.#wasOurs = this.#isOurs;
    control.changes.listen(() => {
      if (this.#wasOurs === this.#isOurs) return;
      this.#wasOurs = this.#isOurs;
      this.#write(this.#isOurs);
    });
  }

  /** Resolves when the display has caught up. A write that a lost link cut short leaves Private on. */
  get written(): Promise<unknown> {
    return this.#writes;
  }

  /** Called with each new link. */
  adopt(mark: PrivacyMark): void {
    this.#mark = mark;
    mark.changes.listen(() => this.#compare());
    this.#compare();
  }

  /** Runs a job that reads pixels, titles or the clipboard for the agent. Private refuses it, even halfway. */
  guard<T>(signal: AbortSignal, job: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.#control.unless(objection, signal, async (allowed) => {
      await abortable(this.#writes, allowed);
      const seen = await job(allowed);
      allowed.throwIfAborted();
      return seen;
    });
  }

  get #isOurs(): boolean {
    const { state } = this.#control;
    return "person" in state && state.private;
  }

  #compare(): void {
    // In the midst of our own writes, the mark says nothing about anyone else.
    if (!this.#mark || this.#unwritten > 0) return;
    if (!this.#isOurs) this.#control.apply({ type: "display", private: this.#mark.isSet });
    else if (!this.#mark.isSet) this.#write(true);
  }

  #write(on: boolean): void {
    this.#unwritten++;
    this.#writes = this.#writes.then(async () => {
      const mark = this.#mark;
      const isDone = await mark?.write(on).then(
        () => true,
        () => false,
      );
      this.#unwritten--;
      // A mark that could not be set waits for the next link.
      if (isDone || !on || mark !== this.#mark) this.#compare();
    });
  }
}

function objection(state: ControlState): RdpError | undefined {
  return isPrivate(state) ? privateRefusal() : undefined;
}
