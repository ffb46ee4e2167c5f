import { onAbort } from "../async/abort.ts";
import type { Cursor } from "../desktop/desktop.ts";
import type { Frame } from "../screen/frame.ts";
import type { Session } from "../session/session.ts";
import type { Link } from "../session/target.ts";
import { encodeUpdate } from "./frame-update.ts";
import type { PageSocket } from "./page-socket.ts";

/** One frame travels while the page draws another. A page that falls further behind skips frames. */
const FRAMES_IN_FLIGHT = 2;
/** A page that takes this long over a frame is behind a slow link, where deflate saves more than it costs. */
const SLOW_MS = 150;
const SLOW_FOR_MS = 10_000;
const WORTH_DEFLATING_BYTES = 8192;

/** Keeps one page's picture of the screen and the cursor current. */
export class ScreenFeed {
  readonly #session: Session;
  readonly #page: PageSocket;
  /** When each frame left that the page has yet to draw. */
  readonly #inFlight: number[] = [];
  /** Nothing is known of the link until the first frame is drawn, and that is the largest. */
  #slowUntil = Number.POSITIVE_INFINITY;
  #feeding: { link: Link; stop: AbortController } | undefined;
  #flush = (): void => {};

  constructor(session: Session, page: PageSocket) {
    this.#session = session;
    this.#page = page;
  }

  /** Feeds from this link, or with undefined stops at once. */
  follow(link: Link | undefined): void {
    if (link === this.#feeding?.link) return;
    this.#feeding?.stop.abort();
    this.#feeding = link && { link, stop: new AbortController() };
    // If the link fails, the session says so.
    if (this.#feeding) this.#feed(this.#feeding.link, this.#feeding.stop.signal).catch(() => {});
  }

  drawn(): void {
    const now = performance.now();
    if (now - (this.#inFlight.shift() ?? now) > SLOW_MS) this.#slowUntil = now + SLOW_FOR_MS;
    else if (this.#slowUntil === Number.POSITIVE_INFINITY) this.#slowUntil = 0;
    this.#flush();
  }

  async #feed({ desktop, mirror }: Link, signal: AbortSignal): Promise<void> {
    // Until it has caught up, the mirror may hold nothing, or what Private was hiding.
    await this.#session.privacy.written;
    await mirror.current(signal);
    signal.throwIfAborted();

    const page = this.#page;
    const shown: { frame?: Frame; cursor?: Cursor } = {};
    let cursor: Cursor | undefined;
    const flush = (): void => {
      if (signal.aborted || page.isBacklogged) return;
      if (cursor && cursor !== shown.cursor) {
        const { at, shape } = cursor;
        const isNew = shape !== shown.cursor?.shape;
        page.send({
          type: "cursor",
          at,
          shape: isNew ? { ...shape, rgba: shape.rgba.toString("base64") } : undefined,
        });
        shown.cursor = cursor;
      }
      if (mirror.latest !== shown.frame && this.#inFlight.length < FRAMES_IN_FLIGHT) {
        this.#send(encodeUpdate(shown.frame, mirror.latest));
        shown.frame = mirror.latest;
      }
    };
    this.#flush = flush;
    flush();
    const stops = [
      mirror.keepUp(),
      mirror.changes.listen(flush),
      page.drains.listen(flush),
      desktop.cursor.follow((latest) => {
        cursor = latest;
        flush();
      }),
    ];
    for (const stop of stops) onAbort(signal, stop);
  }

  #send(update: Buffer | undefined): void {
    if (!update) return;
    const now = performance.now();
    this.#inFlight.push(now);
    this.#page.sendBytes(update, now < this.#slowUntil && update.length > WORTH_DEFLATING_BYTES);
  }
}
