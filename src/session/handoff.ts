import { Changes } from "../async/changes.ts";
import type { Control } from "./control.ts";
import type { Person } from "./control-state.ts";

export interface HandoffRequest {
  message: string;
  /** Whether a takeover starts with Private on. */
  private: boolean;
}

export interface Answer {
  outcome: "handed_back" | "declined" | "withdrawn";
  note: string;
}

/** The agent's request that a person take over, and what people say when they give control back. */
export class Handoff {
  readonly changes = new Changes();
  /** Open or not. The answer, if there is one, is to this and to no earlier request. */
  latestRequest: HandoffRequest | undefined;
  readonly #control: Control;
  #request: HandoffRequest | undefined;
  #answer: Answer | undefined;
  #isUnread = false;

  constructor(control: Control) {
    this.#control = control;
    control.changes.listen(() => {
      if (control.state.name === "human" && !this.#isUnread) this.#answer = undefined;
      this.changes.notify();
    });
  }

  /** It stays until it is answered or withdrawn, whatever becomes of the call that made it. */
  get request(): HandoffRequest | undefined {
    return this.#request;
  }

  /** Whether a person has answered a request and the agent has yet to hear of it. Nothing they do next undoes that. */
  get hasUnreadAnswer(): boolean {
    return this.#isUnread;
  }

  /** How the latest request or takeover ended, unless a new one has begun. */
  readAnswer(): Answer | undefined {
    this.#isUnread = false;
    return this.#answer;
  }

  /** Takes the place of an earlier request. */
  ask(request: HandoffRequest): void {
    this.#request = request;
    this.latestRequest = request;
    this.#answer = undefined;
    this.#isUnread = false;
    // Someone who already has control is told that this is private, so it must be.
    const { state } = this.#control;
    if (request.private && state.name === "human")
      this.#control.apply({ type: "set_private", person: state.person, on: true });
    this.changes.notify();
  }

  withdraw(): void {
    if (this.#request) this.#end({ outcome: "withdrawn", note: "" });
  }

  takeOver(person: Person): void {
    this.#control.apply({ type: "take_over", person, private: this.#request?.private ?? false });
  }

  handBack(person: Person, note: string): void {
    this.#control.apply({ type: "hand_back", person });
    this.#end({ outcome: "handed_back", note });
  }

  decline(person: Person, note: string): void {
    if (!this.#request) return;
    if (this.#control.state.name === "human") this.#control.apply({ type: "hand_back", person });
    this.#end({ outcome: "declined", note });
  }

  #end(answer: Answer): void {
    if (!this.#isUnread) this.#answer = answer;
    this.#isUnread ||= this.#request !== undefined;
    this.#request = undefined;
    this.changes.notify();
  }
}
