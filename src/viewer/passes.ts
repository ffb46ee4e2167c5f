import { hash, randomBytes } from "node:crypto";
import { RdpError } from "../protocol/errors.ts";
import { newId } from "../session/ids.ts";

export interface PassTerms {
  viewOnly: boolean;
  lifetimeMs: number;
  /** For the files that it uploads. */
  umask: number;
  /** What other viewers call whoever uses it. */
  name?: string;
}

/** What one URL allows. */
export interface Pass extends PassTerms {
  /** No secret: it names the pass in order to revoke it. */
  id: string;
  expiresAt: Date;
  /** Fires when the pass expires or is revoked. */
  ended: AbortSignal;
}

export const DEFAULT_LIFETIME_MS = 12 * 60 * 60 * 1000;
const MAX_PASSES = 1000;

/** The secrets that open one session's viewer. Only their hashes are kept. */
export class Passes {
  readonly #byHash = new Map<string, { pass: Pass; end(): void }>();

  issue(terms: PassTerms): { pass: Pass; secret: string } {
    if (this.#byHash.size >= MAX_PASSES) {
      throw new RdpError(
        "limit_exceeded",
        `This session already has ${MAX_PASSES} viewer URLs.`,
        "End them with `rdp-cli viewer revoke`.",
      );
    }
    const secret = randomBytes(24).toString("base64url");
    const digest = hashOf(secret);
    const ending = new AbortController();
    const expiresAt = new Date(Date.now() + terms.lifetimeMs);
    const pass = { ...terms, id: newId("v", 6), expiresAt, ended: ending.signal };
    const end = (): void => {
      clearTimeout(timer);
      this.#byHash.delete(digest);
      ending.abort();
    };
    const timer = setTimeout(end, terms.lifetimeMs);
    this.#byHash.set(digest, { pass, end });
    return { pass, secret };
  }

  find(secret: string): Pass | undefined {
    const entry = this.#byHash.get(hashOf(secret));
    // Timers stand still while a laptop sleeps.
    if (entry && entry.pass.expiresAt <= new Date()) entry.end();
    return entry?.pass.ended.aborted ? undefined : entry?.pass;
  }

  /** Ends one pass, or all. Returns how many that were. */
  revoke(id?: string): number {
    const chosen = [...this.#byHash.values()].filter(({ pass }) => id === undefined || pass.id === id);
    for (const { end } of chosen) end();
    return chosen.length;
  }
}

export function viewOnlyRefusal(): RdpError {
  return new RdpError(
    "permission_denied",
    "This link is for watching only.",
    "Ask for one that gives control.",
  );
}

function hashOf(secret: string): string {
  return hash("sha256", secret);
}
