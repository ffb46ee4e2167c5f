import {
  BEAT_MS,
  CLOSE,
  type PageMessage,
  PROTOCOL,
  type ServerMessage,
} from "../src/viewer/wire/messages.ts";
import { type Credentials, withNewKey } from "./credentials.ts";

/** Why there is no connection. After `denied` and `closed` there will be none. */
export type Outage = "lost" | "full" | "denied" | "closed";

export interface Listener {
  message(message: ServerMessage): void;
  frame(bytes: Uint8Array): void;
  outage(outage: Outage): void;
}

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const SILENCE_MS = 3 * BEAT_MS;
const OUTAGES: Record<number, Outage> = {
  [CLOSE.denied]: "denied",
  [CLOSE.sessionClosed]: "closed",
  [CLOSE.full]: "full",
};

/** The socket to the server, made anew whenever it is lost. */
export class Connection {
  readonly #listener: Listener;
  #credentials: Credentials;
  #socket: WebSocket;
  #retryMs = FIRST_RETRY_MS;

  constructor(credentials: Credentials, listener: Listener) {
    this.#credentials = credentials;
    this.#listener = listener;
    this.#socket = this.#open();
    document.addEventListener("visibilitychange", () => this.#reportVisibility());
    // A page that the browser keeps for its Back button must not keep control.
    addEventListener("pagehide", () => this.#socket.close());
  }

  /** Nothing is kept for later: input must not land on a screen that has since changed. */
  send(message: PageMessage): void {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  #open(): WebSocket {
    const { secret, key } = this.#credentials;
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}/socket`, [PROTOCOL, secret, key]);
    socket.binaryType = "arraybuffer";
    const lose = (code?: number): void => {
      clearTimeout(silence);
      socket.onclose = socket.onmessage = null;
      socket.close();
      this.#lost(code);
    };
    let silence = setTimeout(lose, SILENCE_MS);
    socket.onopen = () => this.#reportVisibility();
    socket.onclose = ({ code }) => lose(code);
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      clearTimeout(silence);
      silence = setTimeout(lose, SILENCE_MS);
      this.#retryMs = FIRST_RETRY_MS;
      this.#receive(data);
    };
    return socket;
  }

  #receive(data: string | ArrayBuffer): void {
    if (typeof data !== "string") {
      this.#listener.frame(new Uint8Array(data));
      this.send({ type: "drawn" });
      return;
    }
    const message: ServerMessage = JSON.parse(data);
    if (message.type === "beat") this.send(message);
    else this.#listener.message(message);
  }

  #lost(code = 0): void {
    const outage = OUTAGES[code] ?? "lost";
    this.#listener.outage(outage);
    if (outage === "denied" || outage === "closed") return;
    if (code === CLOSE.replaced) this.#credentials = withNewKey(this.#credentials);
    setTimeout(() => {
      this.#socket = this.#open();
    }, this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }

  #reportVisibility(): void {
    this.send({ type: "visible", on: !document.hidden });
  }
}
