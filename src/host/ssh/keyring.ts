import type { Question } from "../../protocol/messages.ts";
import type { Signer } from "./key-file.ts";

/** Resolves to null if there is nobody to ask. */
export type Ask = (question: Question) => Promise<string | null>;

export type LoginStep = "config" | "reach" | "host_key" | "login";

/** The caller of a command that logs in. Logins that rdp-cli makes of its own accord have none. */
export interface Attendant {
  /** The lines of --password-stdin that no question has used yet. */
  answers: string[];
  ask: Ask;
  /** All of the caller's variables, for the commands and paths of the SSH configuration. */
  environment: Record<string, string>;
  /** Told of each step that has worked. */
  report?(step: LoginStep, detail: string): void;
}

/** What logging in to one account has taught us. */
export interface Habits {
  password?: string;
  /** The keys and methods that were accepted, which are tried first from then on. */
  accepted: Set<string>;
  /** What the next login needs that only a person has, such as a new one-time code. */
  lacks?: string;
  /** Whether the agent took so long to sign that a person must have been asked. */
  needsConsent: boolean;
}

/** What spares a session's later logins their questions. It is only ever in the broker's memory. */
export class Keyring {
  /** Decrypted keys, by path. */
  readonly keys = new Map<string, Signer>();
  /** The last attendant's. */
  environment: Record<string, string> | undefined;
  readonly #habits = new Map<string, Habits>();

  habits(account: string): Habits {
    return this.#habits.getOrInsert(account, { accepted: new Set(), needsConsent: false });
  }
}
