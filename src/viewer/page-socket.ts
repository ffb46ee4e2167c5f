import type { WebSocket } from "@fastify/websocket";
import { Changes } from "../async/changes.ts";
import { parsePageMessage } from "./page-messages.ts";
import { BEAT_MS, CLOSE, type PageMessage, type ServerMessage } from "./wire/messages.ts";

/** Twice what the fastest mice report. */
const MESSAGES_PER_SECOND = 2000;
/** A long message counts as one for each of this many bytes. */
const MESSAGE_BYTES = 4096;
const BACKLOG_BYTES = 64 * 1024;
const MISSED_BEATS = 2;

/** One page's WebSocket: checked messages in at a bounded rate, and nothing out that would only pile up. */
export class PageSocket {
  /** Fires when something that was sent has left. */
  readonly drains = new Changes();
  readonly #closing = new AbortController();
  /** Fires as soon as either end starts to close. */
  readonly closed = this.#closing.signal;
  readonly #socket: WebSocket;
  #allowance = MESSAGES_PER_SECOND;
  #heardAt = performance.now();
  #unanswered = 0;

  constructor(socket: WebSocket, receive: (message: PageMessage) => void) {
    this.#socket = socket;
    socket.on("message", (data: Buffer) => {
      if (this.closed.aborted) return;
      const message = this.#admits(data.length) ? parsePageMessage(data.toString()) : undefined;
      if (message) receive(message);
      else this.close(CLOSE.misbehaved);
    });
    const beats = setInterval(() => {
      if (this.#unanswered++ < MISSED_BEATS) this.send({ type: "beat" });
      else socket.terminate();
    }, BEAT_MS);
    socket.on("close", () => {
      clearInterval(beats);
      this.#closing.abort();
    });
  }

  /** While it is, whatever describes the present should wait: by the next drain there may be newer. */
  get isBacklogged(): boolean {
    return this.#socket.bufferedAmount > BACKLOG_BYTES;
  }

  send(message: ServerMessage): void {
    this.sendBytes(JSON.stringify(message), false);
  }

  complain(message: string): void {
    if (!this.isBacklogged) this.send({ type: "problem", message });
  }

  sendBytes(data: Buffer | string, compress: boolean): void {
    if (!this.closed.aborted) this.#socket.send(data, { compress }, () => this.drains.notify());
  }

  close(code: number): void {
    this.#closing.abort();
    this.#socket.close(code);
  }

  #admits(bytes: number): boolean {
    const now = performance.now();
    const earned = ((now - this.#heardAt) / 1000) * MESSAGES_PER_SECOND;
    this.#allowance =
      Math.min(MESSAGES_PER_SECOND, this.#allowance + earned) - Math.ceil(bytes / MESSAGE_BYTES);
    this.#heardAt = now;
    this.#unanswered = 0;
    return this.#allowance >= 0;
  }
}
