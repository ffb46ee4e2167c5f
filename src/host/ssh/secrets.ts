import { abortable } from "../../async/abort.ts";
import type { Hop } from "./hops.ts";
import type { Identity } from "./identities.ts";
import type { Signer } from "./key-file.ts";
import type { Ask, Attendant, Keyring } from "./keyring.ts";

const PASSPHRASE_TRIES = 3;

/** Whether a server's question is for the account's lasting password. Any other answer is never repeated. */
export function asksForPassword(prompt: string): boolean {
  const words = prompt.replaceAll(/(?<!\S)\S+@\S+/g, "");
  return (
    /\b(password|passwort|mot de passe|contraseña)\b/i.test(words) &&
    !/\b(new|old|current|again|one.?time|[ht]?otp|oath|token|(pass)?code|pin|2fa|mfa)\b/i.test(words)
  );
}

/** How a hop's questions reach a person, if they may. */
export function askerFor({ settings }: Hop, attendant: Attendant | undefined, signal: AbortSignal): Ask {
  if (!attendant || settings.isOn("batchmode")) return async () => null;
  return (question) => abortable(attendant.ask(question), signal);
}

/** Where one login gets its secrets: the next line of --password-stdin, or else a person. */
export class Secrets {
  readonly #given: string[];
  readonly #ask: Ask;
  readonly #keyring: Keyring;
  readonly #identities: Identity[];
  /** A line that failed as a passphrase. It may be nearly right, so no server gets to see it. */
  #mistyped: string | undefined;

  constructor(given: string[], ask: Ask, keyring: Keyring, identities: Identity[]) {
    this.#given = given;
    this.#ask = ask;
    this.#keyring = keyring;
    this.#identities = identities;
  }

  /** `isWanted` says that the server would take this key, so that a line can only be meant for it. */
  async unlock(identity: Identity, isWanted: boolean): Promise<Signer | "wrong" | "unanswered"> {
    if (identity.signer) return identity.signer;
    const [line] = this.#given;
    if (line !== undefined) {
      const signer = this.#open(identity, line);
      if (signer) this.#given.shift();
      else if (isWanted) this.#mistyped = line;
      return signer ?? "wrong";
    }
    for (let tries = 0; tries < PASSPHRASE_TRIES; tries++) {
      const answer = await this.#ask({
        text: `Enter passphrase for key '${identity.label}': `,
        secret: true,
      });
      if (!answer) return tries > 0 ? "wrong" : "unanswered";
      const signer = this.#open(identity, answer);
      if (signer) return signer;
    }
    return "wrong";
  }

  /** An answer that goes to the server, which a key's passphrase never does. */
  async answer(text: string, secret: boolean): Promise<string | null> {
    const [line] = this.#given;
    if (line === undefined) return this.#ask({ text, secret });
    if (line === this.#mistyped) return null;
    this.#given.shift();
    const isPassphrase = this.#identities.some((identity) => !identity.signer && this.#open(identity, line));
    return isPassphrase ? this.answer(text, secret) : line;
  }

  #open(identity: Identity, passphrase: string): Signer | undefined {
    identity.signer = identity.unlock?.(passphrase);
    if (identity.signer) this.#keyring.keys.set(identity.label, identity.signer);
    return identity.signer;
  }
}
