import type { Session } from "../session/session.ts";
import type { Held } from "./held.ts";
import type { Input } from "./wire/messages.ts";

/** What a recording learns of a person's input. */
export interface Witness {
  /** For input that may be kept. It looks at the screen, and then has `send` carry the input out. */
  see(input: Input, held: Held, send: () => Promise<void>): Promise<void>;
  /** For input that may not, of which it learns only that there was some. */
  miss(): void;
}

/** Has an entry while a session is recorded. */
export const witnesses = new WeakMap<Session, Witness>();
