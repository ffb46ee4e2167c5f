import { onAbort } from "../async/abort.ts";
import { Changes } from "../async/changes.ts";
import { Queue } from "../async/queue.ts";
import type { Desktop } from "../desktop/desktop.ts";
import { RdpError } from "../protocol/errors.ts";
import { logFault } from "../protocol/log.ts";
import { Mirror } from "../screen/mirror.ts";
import type { Screen } from "../screen/scene.ts";
import type { Link } from "./target.ts";

export interface Anchor {
  attach(signal: AbortSignal): Promise<Desktop>;
  isWanted(): boolean;
  /** Called with each new link, before anyone can use it. */
  linked(link: Link): void;
}

const QUICK_RETRY_MS = 500;
/** After this long, and whenever the host does answer, tries are few enough for a firewall that counts them. */
const QUICK_FOR_MS = 60_000;
const SLOW_RETRY_MS = 10_000;
const ATTEMPT_MS = 20_000;

/** Keeps a link to a desktop up, and makes a new one after each loss. */
export class Tether {
  /** Fires when a link has come or gone, and after each failed try. */
  readonly changes = new Changes();
  /** Why the latest try failed. Clearing it allows another login after a refused one. */
  failure: RdpError | undefined;
  readonly #anchor: Anchor;
  readonly #turns = new Queue();
  #last: Link | undefined;
  #attempt: { done: Promise<void>; stop: AbortController } | undefined;
  #retry: NodeJS.Timeout | undefined;
  #lostAt = performance.now();

  constructor(anchor: Anchor) {
    this.#anchor = anchor;
  }

  /** It may be dead. */
  get last(): Link | undefined {
    return this.#last;
  }

  get live(): Link | undefined {
    return this.#last?.desktop.closed.aborted ? undefined : this.#last;
  }

  /** A login that is refused again and again gets an address banned, so it is not repeated unasked. */
  get isRefused(): boolean {
    return /^(auth|host_key|cert)_/.test(this.failure?.code ?? "");
  }

  hold({ desktop, mirror }: Screen): void {
    this.#last = { serial: (this.#last?.serial ?? 0) + 1, desktop, mirror };
    this.failure = undefined;
    this.#anchor.linked(this.#last);
    onAbort(desktop.closed, () =>
      queueMicrotask(() => {
        this.#lostAt = performance.now();
        this.changes.notify();
        this.attempt();
      }),
    );
    this.changes.notify();
  }

  /** Resolves when a try is over that began no earlier than now, or one that succeeded. */
  async mend(): Promise<void> {
    await this.#attempt?.done;
    await this.attempt();
  }

  /** Tries now, unless a try is under way or there is no need. It never fails. */
  attempt(): Promise<void> {
    if (this.#attempt || !this.#isNeeded) return this.#attempt?.done ?? Promise.resolve();
    clearTimeout(this.#retry);
    const stop = new AbortController();
    const done = this.#turns
      .run(() => this.#try(stop))
      .finally(() => {
        this.#attempt = undefined;
        this.#scheduleRetry();
      });
    this.#attempt = { done, stop };
    return done;
  }

  /** Runs a job between tries. One that is under way is given up. */
  interrupt<T>(job: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    this.#attempt?.stop.abort();
    return this.#turns.run(job, signal).finally(() => this.#scheduleRetry());
  }

  get #isNeeded(): boolean {
    return !this.live && !this.isRefused && this.#anchor.isWanted();
  }

  async #try(stop: AbortController): Promise<void> {
    if (stop.signal.aborted || !this.#isNeeded) return;
    const late = new RdpError("unreachable", "The host did not answer in time.", "Check the network.");
    using _timer = setTimeout(() => stop.abort(late), ATTEMPT_MS);
    try {
      const desktop = await this.#anchor.attach(stop.signal);
      this.hold({ desktop, mirror: new Mirror(desktop.pixels) });
    } catch (cause) {
      if (stop.signal.aborted && stop.signal.reason !== late) return;
      this.failure = RdpError.from(cause);
      if (this.failure.code === "internal") logFault("reattaching", cause);
      this.changes.notify();
    }
  }

  #scheduleRetry(): void {
    clearTimeout(this.#retry);
    if (!this.#isNeeded) return;
    const isLinkDown = ["unreachable", "disconnected", "timeout", undefined].includes(this.failure?.code);
    const isQuick = isLinkDown && performance.now() - this.#lostAt < QUICK_FOR_MS;
    this.#retry = setTimeout(() => this.attempt(), isQuick ? QUICK_RETRY_MS : SLOW_RETRY_MS);
  }
}
