import { join } from "node:path";
import { openWindow } from "../../native/window.ts";
import { within } from "../async/abort.ts";
import { Cleanup } from "../async/cleanup.ts";
import { Queue } from "../async/queue.ts";
import type { Caller } from "../protocol/messages.ts";
import type { Session } from "../session/session.ts";
import { type Address, checkAddress } from "./address.ts";
import { Audience } from "./audience.ts";
import { type Pass, Passes, type PassTerms } from "./passes.ts";
import { type Server, serve } from "./server.ts";

export interface Invitation {
  pass: Pass;
  /** The secret is its fragment, which browsers put in no request and no referrer. */
  url: string;
}

export type Opening = { opened: "window" | "browser"; reason: null } | { opened: null; reason: string };

export interface WindowRequest {
  caller: Caller;
  runtimeFolder: string;
  /** How long to wait for the page to connect, or for the browser to fail. */
  patienceMs: number;
  signal: AbortSignal;
}

/** The room that the page's bar and side panel take around the screen. */
const PAGE_MARGINS = { width: 340, height: 100 };

const viewers = new WeakMap<Session, Viewer>();

/** All that lets people see one session. It listens nowhere until someone is invited. */
export class Viewer {
  readonly passes = new Passes();
  readonly audience: Audience;
  readonly #session: Session;
  readonly #servers = new Map<string, Server>();
  readonly #cleanup = new Cleanup();
  /** Starting and closing take turns. */
  readonly #turns = new Queue();

  static of(session: Session): Viewer {
    return viewers.getOrInsertComputed(session, () => session.cleanup.use(new Viewer(session)));
  }

  private constructor(session: Session) {
    this.#session = session;
    this.audience = new Audience(session);
  }

  invite(address: Address, terms: PassTerms): Promise<Invitation> {
    checkAddress(address);
    return this.#start(async () => {
      const key = JSON.stringify(address);
      const server =
        this.#servers.get(key) ?? this.#cleanup.use(await serve(address, this.passes, this.audience));
      this.#servers.set(key, server);
      const { pass, secret } = this.passes.issue(terms);
      return { pass, url: `${server.origin}/#${secret}` };
    });
  }

  /** Opens the page on the caller's own screen. */
  async open(
    { pass, url }: Invitation,
    { caller, runtimeFolder, patienceMs, signal }: WindowRequest,
  ): Promise<Opening> {
    const { width, height } = this.#session.size;
    const size = { width: width + PAGE_MARGINS.width, height: height + PAGE_MARGINS.height };
    const folder = join(runtimeFolder, pass.id);
    const window = await this.#start(async () => {
      const opened = await openWindow({ url, folder, size, env: caller.env });
      return typeof opened === "string" ? opened : this.#cleanup.use(opened);
    });
    if (typeof window === "string") return { opened: null, reason: window };

    const arrival = this.audience.changes
      .until(() => this.audience.hasHelper(pass), pass.ended)
      .catch(() => {})
      .then(window.forgetUrl);
    const failure = await within(patienceMs, Promise.race([window.failure, arrival]), signal);
    return failure ? { opened: null, reason: failure } : { opened: window.kind, reason: null };
  }

  close(): Promise<void> {
    return this.#turns.run(async () => {
      this.audience.close();
      this.passes.revoke();
      await this.#cleanup.close();
    });
  }

  #start<T>(job: () => Promise<T>): Promise<T> {
    return this.#turns.run(() => {
      this.#session.closing.throwIfAborted();
      return job();
    });
  }
}
