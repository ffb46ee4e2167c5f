import { abortable, within } from "../../async/abort.ts";
import { Queue } from "../../async/queue.ts";
import { RdpError } from "../../protocol/errors.ts";
import { ifGone, type XConnection } from "./connection.ts";
import { Handover } from "./handover.ts";
import { answerSelectionRequest, packWords, wordsOf, writeBytes } from "./properties.ts";
import { CURRENT_TIME, type Events, NEW_VALUE, NONE, type Property, type Value } from "./wire.ts";

/** What a selection holds, in each format (target atom) that it is offered in. */
export type Offer = Map<number, Value>;

export interface Fetch {
  requestor: number;
  target: number;
  /** Long text goes in parts, and the requestor may stop asking for them. */
  isWhole: Promise<boolean>;
}

const MAX_PAIRS = 128;
const MAX_COPY_BYTES = 128 * 1024 * 1024;
const OWNER_SILENCE_MS = 5000;

/** One X selection, such as CLIPBOARD: reading it from its owner, and serving it as the owner. */
export class Selection {
  /** Its owner, while it is ours. */
  readonly window: number;
  readonly #x: XConnection;
  readonly #atom: number;
  readonly #handover: Handover;
  readonly #reads = new Queue();
  #owned: { offer: Offer; since: number; onFetch?(fetch: Fetch): void } | undefined;

  constructor(x: XConnection, name: "CLIPBOARD" | "PRIMARY") {
    this.#x = x;
    this.#atom = x.atoms[name];
    this.#handover = new Handover(x);
    this.window = x.createHiddenWindow();
    x.on("SelectionRequest", (request) => request.selection === this.#atom && this.#serve(request));
  }

  /** Takes the selection over. `onFetch` hears of each program that is given the contents. */
  async own(offer: Offer, signal: AbortSignal, onFetch?: (fetch: Fetch) => void): Promise<void> {
    const x = this.#x;
    signal.throwIfAborted();
    const owned = { offer, since: CURRENT_TIME, onFetch };
    this.#owned = owned;
    x.send("SetSelectionOwner", offer.size > 0 ? this.window : NONE, this.#atom, CURRENT_TIME);
    // The event for a changed property is the only way to learn the server's time.
    writeBytes(x, this.window, x.atoms.TIMESTAMP, {
      type: x.atoms.STRING,
      format: 8,
      data: Buffer.alloc(0),
    });
    owned.since = (await x.next("PropertyNotify", ({ wid }) => wid === this.window, signal)).time;
  }

  async isOurs(signal: AbortSignal): Promise<boolean> {
    return (await abortable(this.#x.query("GetSelectionOwner", this.#atom), signal)) === this.window;
  }

  /** The formats that the owner offers. */
  async targets(signal: AbortSignal): Promise<number[]> {
    const list = await this.read(this.#x.atoms.TARGETS, 64 * 1024, signal);
    return list ? wordsOf(list) : [];
  }

  /** The contents in every format that holds data. Asking for the others would make the owner do something. */
  async copy(signal: AbortSignal): Promise<Offer> {
    const { UTF8_STRING, STRING, TEXT } = this.#x.atoms;
    const copy: Offer = new Map();
    let room = MAX_COPY_BYTES;
    const targets = await this.targets(signal);
    const names = await abortable(
      Promise.all(targets.map((atom) => this.#x.query("GetAtomName", atom).catch(ifGone))),
      signal,
    );
    for (const [index, target] of targets.entries()) {
      const name = names[index] ?? "";
      // An image comes in a dozen formats, each converted on request; PNG loses nothing.
      const isData = name.startsWith("image/")
        ? /png|svg/.test(name) || !names.includes("image/png")
        : /[/-]/.test(name);
      if (!isData && ![UTF8_STRING, STRING, TEXT].includes(target)) continue;
      const value = await this.read(target, room, signal);
      if (value?.format) copy.set(target, value);
      room -= value?.data.length ?? 0;
    }
    return copy;
  }

  /** Undefined if there is no owner, or it does not offer that format. `prepare` is given the window that asks. */
  read(
    target: number,
    maxBytes: number,
    signal: AbortSignal,
    prepare?: (window: number) => void,
  ): Promise<Value | undefined> {
    return this.#reads.run(async () => {
      // A window for each read, so that an owner's late answer to an earlier one cannot be taken for this.
      const window = this.#x.createHiddenWindow();
      const done = new AbortController();
      try {
        prepare?.(window);
        return await abortable(this.#receive(window, target, maxBytes, done.signal), signal);
      } finally {
        done.abort();
        this.#x.destroyWindow(window);
      }
    }, signal);
  }

  async #receive(
    window: number,
    target: number,
    maxBytes: number,
    signal: AbortSignal,
  ): Promise<Value | undefined> {
    const x = this.#x;
    const property = x.atoms._RDPCLI_TRANSFER;
    const take = (): Promise<Property> =>
      x.query("GetProperty", 1, window, property, 0, 0, (maxBytes >> 2) + 1);
    const nextPart = (): Promise<unknown> => {
      const part = x.next(
        "PropertyNotify",
        ({ wid, state }) => wid === window && state === NEW_VALUE,
        signal,
      );
      part.catch(() => {});
      return part;
    };

    x.send("ConvertSelection", window, this.#atom, target, property, CURRENT_TIME);
    const notice = await fromOwner(
      x.next("SelectionNotify", ({ requestor }) => requestor === window, signal),
    );
    if (notice.property === NONE) return undefined;

    // With INCR, taking the property away is what asks for the next part, and an empty part is the last.
    let arrival = nextPart();
    let part = await take();
    if (part.type !== x.atoms.INCR) return part.data.length > maxBytes ? tooLarge(maxBytes) : part;
    const parts: Property[] = [];
    let length = 0;
    do {
      await fromOwner(arrival);
      arrival = nextPart();
      part = await take();
      // An owner that writes a part in several requests announces it as often.
      if (part.type !== NONE) parts.push(part);
      length += part.data.length;
      if (length > maxBytes) tooLarge(maxBytes);
    } while (part.data.length > 0 || part.type === NONE);
    return { ...(parts[0] ?? part), data: Buffer.concat(parts.map(({ data }) => data)) };
  }

  async #serve(request: Events["SelectionRequest"]): Promise<void> {
    const { requestor, target } = request;
    // Programs from before ICCCM name no property.
    const property = request.property || target;
    const isGiven =
      target === this.#x.atoms.MULTIPLE
        ? await this.#giveEach(requestor, property)
        : this.#give(requestor, target, property);
    answerSelectionRequest(this.#x, request, isGiven ? property : NONE);
  }

  /** `list` holds pairs of a format and the property for it. A format that is refused is struck out. */
  async #giveEach(requestor: number, list: number): Promise<boolean> {
    const x = this.#x;
    const pairs = await x.query("GetProperty", 0, requestor, list, 0, 0, MAX_PAIRS * 2).catch(() => {});
    if (pairs?.format !== 32 || pairs.bytesAfter > 0) return false;
    const words = wordsOf(pairs);
    for (let at = 0; at < words.length; at += 2) {
      const [target = NONE, property = NONE] = words.slice(at);
      if (property === NONE || !this.#give(requestor, target, property)) words[at] = NONE;
    }
    writeBytes(x, requestor, list, packWords(pairs.type, words));
    return true;
  }

  #give(requestor: number, target: number, property: number): boolean {
    const value = this.#valueFor(target);
    if (!value) return false;
    const isWhole = this.#handover.give(requestor, property, value);
    if (this.#owned?.offer.has(target)) this.#owned.onFetch?.({ requestor, target, isWhole });
    return true;
  }

  #valueFor(target: number): Value | undefined {
    if (!this.#owned) return undefined;
    const { ATOM, INTEGER, MULTIPLE, TARGETS, TIMESTAMP } = this.#x.atoms;
    if (target === TARGETS)
      return packWords(ATOM, [TARGETS, TIMESTAMP, MULTIPLE, ...this.#owned.offer.keys()]);
    if (target === TIMESTAMP) return packWords(INTEGER, [this.#owned.since]);
    return this.#owned.offer.get(target);
  }
}

async function fromOwner<T>(answer: Promise<T>): Promise<T> {
  const answered = await within(OWNER_SILENCE_MS, answer);
  if (answered !== undefined) return answered;
  throw new RdpError(
    "timeout",
    "The program that holds the clipboard does not answer.",
    "It may be busy; try again.",
  );
}

function tooLarge(maxBytes: number): never {
  throw new RdpError(
    "limit_exceeded",
    `The clipboard holds more than ${maxBytes} bytes.`,
    "Copy less at a time.",
  );
}
