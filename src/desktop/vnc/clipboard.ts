// Both of RFB's clipboards: the old one of Latin-1, and the extended one of UTF-8, whose text travels when it is asked for.
import { isUtf8 } from "node:buffer";
import { constants, deflateSync, inflateSync } from "node:zlib";
import { pause } from "../../async/abort.ts";
import { Changes } from "../../async/changes.ts";
import { RdpError } from "../../protocol/errors.ts";
import { untoldClipboard } from "../endpoint/endpoint.ts";
import type { Connection } from "./connection.ts";
import type { Dialect } from "./dialect.ts";
import { pack } from "./wire.ts";

export const EXTENDED_CLIPBOARD = 0xc0a1_e5ce;

const TEXT = 1;
const [CAPS, REQUEST, PEEK, NOTIFY, PROVIDE] = [1 << 24, 1 << 25, 1 << 26, 1 << 27, 1 << 28];
const MAX_READ_BYTES = 8 * 1024 * 1024;
/** Servers drop more than this, TigerVNC silently. */
const MAX_WRITE_BYTES = 250_000;
/** x11vnc and wayvnc ignore an empty text, and keep the old one. */
const BLANK = " ";
const ANSWER_MS = 5000;

type Content =
  { state: "untold" | "none" | "announced" | "too_long" } | { state: "theirs" | "ours"; text: string };

export class VncClipboard {
  /** Fires when something has been copied on the desktop. */
  readonly copies = new Changes();
  readonly #connection: Connection;
  readonly #dialect: () => Dialect;
  #content: Content = { state: "untold" };
  #announced: number | undefined;
  #harmless: Content | undefined;
  #isDeaf = false;

  constructor(connection: Connection, dialect: () => Dialect) {
    this.#connection = connection;
    this.#dialect = dialect;
  }

  get isExtended(): boolean {
    return this.#actions !== undefined;
  }

  /** What the server can do, if it has the extended clipboard. */
  get #actions(): number | undefined {
    return this.#dialect().feignsExtended ? undefined : this.#announced;
  }

  async read(signal: AbortSignal): Promise<string | undefined> {
    const connection = this.#connection;
    if (this.#content.state === "announced") {
      connection.send(extended(REQUEST | TEXT));
      if (!(await connection.until(() => this.#content.state !== "announced", signal, ANSWER_MS)))
        throw new RdpError("timeout", `${connection.name} did not hand over its clipboard.`, "Copy again.");
    }
    const content = this.#content;
    if (content.state === "too_long")
      throw new RdpError("limit_exceeded", `The clipboard holds over ${MAX_READ_BYTES} bytes.`, "Copy less.");
    if (content.state !== "untold") return "text" in content ? content.text || undefined : undefined;
    throw untoldClipboard(connection);
  }

  /** Throws what `write` would, and resolves when the server will heed that. */
  async prepare(text: string, signal: AbortSignal): Promise<void> {
    const { name } = this.#connection;
    const { takesUtf8, clipboardFrom } = this.#dialect();
    if (Buffer.byteLength(withCrLf(text)) > MAX_WRITE_BYTES)
      throw new RdpError(
        "limit_exceeded",
        `VNC's clipboard takes up to ${MAX_WRITE_BYTES} bytes.`,
        "Send it in parts.",
      );
    if (text.includes("\0"))
      throw new RdpError("usage", "VNC's clipboard cannot hold a NUL.", "Take it out.");
    if (this.#actions === undefined && !takesUtf8 && /[^\0-\xff]/.test(text)) {
      throw new RdpError(
        "unsupported",
        `The clipboard of ${name} holds only Latin-1, which lacks some of these characters. Nothing was sent.`,
        "Use a server that has the extended clipboard, such as TigerVNC.",
      );
    }
    const left = (): number => clipboardFrom - performance.now();
    if (left() <= 0) return;
    await pause(left(), signal).catch((error) => {
      if (RdpError.from(error).code !== "timeout") throw error;
      throw new RdpError(
        "timeout",
        "x11vnc may ignore the clipboard for 45 s after a viewer connects, and an app would paste the old text.",
        `Try again in ${Math.ceil(left() / 1000)} s, or raise --timeout-ms. ASCII can be typed at once.`,
      );
    });
  }

  write(text: string): void {
    this.#content = { state: "ours", text };
    if (this.#actions !== undefined) {
      this.#connection.send(this.#actions & NOTIFY ? extended(NOTIFY | TEXT) : provision(text));
      return;
    }
    const bytes = Buffer.from(text || BLANK, this.#dialect().takesUtf8 ? "utf8" : "latin1");
    this.#connection.send(pack("1124", 6, 0, 0, bytes.length), bytes);
  }

  /** `wipe` leaves alone what the clipboard holds now. */
  spare(): void {
    this.#harmless = this.#content;
  }

  /** Whatever a server that is not yet heeding us tells meanwhile may be what was to be wiped. */
  wipe(): void {
    if (this.#content === this.#harmless && !this.#dialect().tellsLate) return;
    this.write("");
    const left = this.#dialect().clipboardFrom - performance.now();
    if (left <= 0) return;
    this.#isDeaf = true;
    pause(left, this.#connection.closed).then(
      () => {
        this.#isDeaf = false;
        if (this.#content.state === "ours") this.write(this.#content.text);
      },
      () => {},
    );
  }

  async readMessage(): Promise<void> {
    const { wire } = this.#connection;
    const length = (await wire.bytes(7)).readInt32BE(3);
    if (Math.abs(length) > MAX_READ_BYTES) {
      this.#copied({ state: "too_long" });
      return wire.skip(Math.abs(length));
    }
    const body = await wire.bytes(Math.abs(length));
    if (length < 0) return this.#readExtended(body);
    // Text in Latin-1 is hardly ever valid UTF-8 by chance.
    const text = body.toString(isUtf8(body) ? "utf8" : "latin1");
    const isEcho = this.#content.state === "ours" && (this.#content.text || BLANK) === text;
    if (!isEcho) this.#copied({ state: "theirs", text });
  }

  #readExtended(body: Buffer): void {
    const connection = this.#connection;
    if (body.length < 4) throw connection.nonsense("sent a clipboard message that is cut short");
    const flags = body.readUInt32BE(0);
    const content = this.#content;
    if (flags & CAPS) {
      this.#announced = flags;
      connection.send(extended(CAPS | REQUEST | PEEK | NOTIFY | PROVIDE | TEXT, pack("4", 0)));
    } else if (flags & REQUEST) {
      if (content.state === "ours") connection.send(provision(content.text));
    } else if (flags & PEEK) {
      connection.send(extended(NOTIFY | (content.state === "ours" ? TEXT : 0)));
    } else if (flags & NOTIFY) {
      if (flags & TEXT) this.#copied({ state: "announced" });
      else if (content.state !== "ours") this.#content = { state: "none" };
    } else if (flags & PROVIDE) {
      const provided = flags & TEXT ? this.#unpack(body.subarray(4)) : ({ state: "none" } as const);
      if (content.state === "announced") this.#content = provided;
      else if (content.state !== "ours" || !((this.#actions ?? 0) & NOTIFY)) this.#copied(provided);
    }
  }

  #unpack(compressed: Buffer): Content {
    try {
      const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: MAX_READ_BYTES };
      const plain = inflateSync(compressed, options);
      const text = plain.toString("utf8", 4, 4 + plain.readUInt32BE(0));
      return { state: "theirs", text: text.replace(/\0$/, "").replaceAll("\r\n", "\n") };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") return { state: "too_long" };
      throw this.#connection.nonsense("sent a clipboard that cannot be decoded");
    }
  }

  #copied(content: Content): void {
    if (this.#isDeaf) return;
    this.#content = content;
    this.copies.notify();
  }
}

function withCrLf(text: string): string {
  return text.replaceAll(/\r?\n/g, "\r\n");
}

function extended(flags: number, rest: Buffer = Buffer.alloc(0)): Buffer {
  return Buffer.concat([pack("11244", 6, 0, 0, -(4 + rest.length), flags), rest]);
}

function provision(text: string): Buffer {
  const bytes = Buffer.from(`${withCrLf(text)}\0`);
  const plain = Buffer.concat([pack("4", bytes.length), bytes]);
  return extended(PROVIDE | TEXT, deflateSync(plain, { finishFlush: constants.Z_SYNC_FLUSH }));
}
