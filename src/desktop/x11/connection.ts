import { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";
import x11, { type Client, type Display, type Screen } from "x11";
import { abortable, onAbort } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import {
  ATOMS,
  type AtomName,
  type Callback,
  type Commands,
  EVENT_MASK,
  type Events,
  type Extensions,
  type Queries,
} from "./wire.ts";

export interface DisplayAddress {
  /** For messages, such as `:0 on this machine`. */
  name: string;
  screen: number;
  cookie?: Buffer;
}

/** The server refused a request, most often because its window has just gone. */
class RequestRefused extends Error {}

const INPUT_ONLY = 2;
/** A connection has as few as 262,144 ids. One is used again only when no program can still be answering to it. */
const RESTING_IDS = 1024;
const LOCAL_CLIENT_PID = 2;
const EXTENSION_NAMES = {
  damage: "DAMAGE",
  fixes: "XFIXES",
  randr: "RANDR",
  res: "X-Resource",
  xinput: "XInputExtension",
  xtest: "XTEST",
  xkb: "XKEYBOARD",
};

/** One connection to an X server, with types and promises. What is asked in one tick leaves in one write. */
export class XConnection {
  readonly display: Display;
  readonly screen: Screen;
  readonly root: number;
  /** Filled in by `internAtoms`. */
  readonly atoms = {} as Record<AtomName, number>;
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;
  readonly #name: string;
  readonly #client: Client;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #waiting = new Set<(error: unknown) => void>();
  readonly #freedIds: number[] = [];
  #resources: Promise<Extensions["res"] | undefined> | undefined;

  /** `linkClosed` explains a stream that ends because the way to the host is gone. */
  static async open(
    stream: Duplex,
    address: DisplayAddress,
    linkClosed: AbortSignal,
    signal: AbortSignal,
  ): Promise<XConnection> {
    try {
      return new XConnection(stream, await abortable(greet(stream, address), signal), address, linkClosed);
    } catch (error) {
      stream.destroy();
      throw linkClosed.reason ?? error;
    }
  }

  private constructor(stream: Duplex, display: Display, address: DisplayAddress, linkClosed: AbortSignal) {
    const screen = display.screen[address.screen];
    if (!screen) {
      throw new RdpError(
        "display_unavailable",
        `Display ${address.name} has no screen ${address.screen}.`,
        "Check --display.",
      );
    }
    this.display = display;
    this.screen = screen;
    this.root = screen.root;
    this.#name = address.name;
    this.#client = display.client;
    // The package shares one atom cache between all its clients, but atoms differ from server to server.
    this.#client.atoms = {};
    this.#client.atom_names = {};
    this.#client.on(
      "event",
      (event: { name?: string }) => event.name && this.#events.emit(event.name, event),
    );

    const lost = (): void => this.#closing.abort(linkClosed.reason ?? this.#gone());
    stream.on("end", lost).on("close", lost).on("error", lost);
    const stop = onAbort(linkClosed, lost);
    onAbort(this.closed, () => {
      stop();
      stream.destroy();
      for (const reject of this.#waiting) reject(this.closed.reason);
    });
  }

  async internAtoms(): Promise<void> {
    await Promise.all(
      ATOMS.map(async (name) => {
        this.atoms[name] = await this.query("InternAtom", false, name);
      }),
    );
  }

  extension<Name extends keyof Extensions>(name: Name): Promise<Extensions[Name]> {
    return this.reply<unknown>((done) => this.#client.require(name, done)).catch((error) => {
      if (!(error instanceof RequestRefused)) throw error;
      throw new RdpError(
        "unsupported",
        `Display ${this.#name} lacks the ${EXTENSION_NAMES[name]} extension.`,
        "Start the X server with it, or use --mode application.",
      );
    }) as Promise<Extensions[Name]>;
  }

  /** A refusal is not reported: the windows of other programs come and go at any time. */
  send<Name extends keyof Commands>(name: Name, ...args: Commands[Name]): void {
    if (!this.closed.aborted) this.#request(name, args);
  }

  query<Name extends keyof Queries>(
    name: Name,
    ...args: Parameters<Queries[Name]>
  ): Promise<ReturnType<Queries[Name]>> {
    return this.reply((done) => this.#request(name, [...args, done]));
  }

  /** Turns a request that takes a callback into a promise that cannot outlast the connection. */
  reply<T>(request: (done: Callback<T>) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      this.closed.throwIfAborted();
      this.#waiting.add(reject);
      request((error, value) => {
        this.#waiting.delete(reject);
        if (error) reject(new RequestRefused(`The X server refused a request: ${error.message}`));
        else resolve(value);
        return true;
      });
    });
  }

  /** The keysyms of every keycode, from the display's `min_keycode` on. */
  keyboardMapping(): Promise<number[][]> {
    const { min_keycode: first, max_keycode: last } = this.display;
    return this.query("GetKeyboardMapping", first, last - first + 1);
  }

  /** Resolves when the server has carried out every earlier request. */
  async sync(): Promise<void> {
    await this.query("GetInputFocus");
  }

  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void {
    this.#events.on(name, listener);
    return () => this.#events.off(name, listener);
  }

  /** The next event that passes `test`. Listening starts at once, so call it in the tick that sends the cause. */
  next<Name extends keyof Events>(
    name: Name,
    test: (event: Events[Name]) => boolean,
    signal: AbortSignal,
  ): Promise<Events[Name]> {
    const { promise: event, resolve } = Promise.withResolvers<Events[Name]>();
    const stop = this.on(name, (candidate) => test(candidate) && resolve(candidate));
    return abortable(abortable(event, signal), this.closed).finally(stop);
  }

  newId(): number {
    return (this.#freedIds.length > RESTING_IDS && this.#freedIds.shift()) || this.#client.AllocID();
  }

  /** A window that is never shown, to own selections and hold properties. */
  createHiddenWindow(id = this.newId()): number {
    const values = { eventMask: EVENT_MASK.propertyChange, overrideRedirect: 1 } as const;
    this.send("CreateWindow", id, this.root, -1, -1, 1, 1, 0, 0, INPUT_ONLY, 0, values);
    return id;
  }

  destroyWindow(id: number): void {
    this.send("DestroyWindow", id);
    this.#freedIds.push(id);
  }

  /** Whether two windows were made over the same connection. */
  sameClient(a: number, b: number): boolean {
    return ((a ^ b) & ~this.display.resource_mask) === 0;
  }

  /** The process on the server's machine that made a window, if the server knows. */
  async processOf(window: number): Promise<number | undefined> {
    this.#resources ??= this.extension("res").catch(() => undefined);
    const resources = await this.#resources;
    if (!resources) return undefined;
    const query = (done: Callback<{ value: number[] }[]>): void =>
      resources.QueryClientIds([{ client: window, mask: LOCAL_CLIENT_PID }], done);
    return (await this.reply(query).catch(ifGone))?.[0]?.value[0];
  }

  close(reason = this.#gone()): void {
    this.#closing.abort(reason);
  }

  #request(name: string, args: unknown[]): void {
    Reflect.apply(Reflect.get(this.#client, name), this.#client, args);
  }

  #gone(): RdpError {
    return new RdpError(
      "disconnected",
      `The connection to display ${this.#name} has closed.`,
      "Run `rdp-cli status` to see whether the session is still there.",
    );
  }
}

/** For `.catch`: gives undefined in place of a reply about a window that is gone. */
export function ifGone(error: unknown): undefined {
  if (error instanceof RequestRefused) return undefined;
  throw error;
}

function greet(stream: Duplex, { name, cookie }: DisplayAddress): Promise<Display> {
  return new Promise((resolve, reject) => {
    const fail = (error: Error): void => {
      const refusal = /^X server connection failed: (.*)/s.exec(error.message)?.[1]?.trim();
      reject(
        refusal && /auth|cookie|protocol/i.test(refusal)
          ? new RdpError(
              "display_unauthorized",
              `Display ${name} refused ${cookie ? "the cookie" : "a connection without a cookie"}: ${refusal}.`,
              "Pass the file that the desktop itself uses (its $XAUTHORITY) as --xauthority. If `linux targets` lists it as an application, use --reattach.",
            )
          : new RdpError(
              "display_unavailable",
              `Display ${name} did not accept the connection: ${refusal ?? "it hung up"}.`,
              "Check that an X server runs there.",
            ),
      );
    };
    x11
      .createClient(
        {
          stream,
          display: ":0",
          auth: cookie
            ? { name: "MIT-MAGIC-COOKIE-1", data: cookie.toString("latin1") }
            : { name: "", data: "" },
          disableBigRequests: true,
          bufferRequests: { maxSize: 64 * 1024, maxDelay: Number.POSITIVE_INFINITY, flushOnReply: false },
        },
        (error, display) => (error ? fail(error) : resolve(display)),
      )
      // After the greeting, these are the refusals of requests that have no reply.
      .on("error", fail);
  });
}
