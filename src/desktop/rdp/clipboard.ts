import { Changes } from "../../async/changes.ts";
import { Queue } from "../../async/queue.ts";
import { RdpError } from "../../protocol/errors.ts";
import { MAX_TEXT_BYTES } from "../../protocol/messages.ts";
import { type Endpoint, untoldClipboard } from "../endpoint/endpoint.ts";
import { X11Clipboard } from "../x11/clipboard.ts";
import type { XConnection } from "../x11/connection.ts";
import { writeBytes, writeWords } from "../x11/properties.ts";
import type { Offer } from "../x11/selection.ts";
import { NONE } from "../x11/wire.ts";
import type { Log } from "./log.ts";

/** A server opens the channel within this time of showing the desktop, or not at all. */
const OPENING_MS = 2000;
/** In UTF-16 this stays under 32 KiB, past which xrdp 0.9 hands text on without decoding it. */
const OLD_XRDP_LENGTH = 16_000;
const UNICODE_TEXT = 13;
const NO_FORMAT = 0;

/** The text that is on offer to the server. */
export interface Offered {
  /** How often the server has come for it. It does not say for which program. */
  fetches: number;
  readonly changes: Changes;
}

/** The server's clipboard, which FreeRDP keeps in step with that of the private display. */
export class RdpClipboard {
  readonly #x: XConnection;
  readonly #local: X11Clipboard;
  readonly #log: Log;
  readonly #endpoint: Endpoint;
  readonly #turns = new Queue();
  readonly #opensBy = performance.now() + OPENING_MS;
  #isPadded = false;

  constructor(x: XConnection, log: Log, endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#x = x;
    this.#local = new X11Clipboard(x);
    this.#log = log;
  }

  async read(signal: AbortSignal): Promise<string | undefined> {
    await this.#opened(signal);
    const x = this.#x;
    if ((await x.query("GetSelectionOwner", x.atoms.CLIPBOARD)) === NONE)
      throw untoldClipboard(this.#endpoint);
    return (await this.#turns.run(() => this.#text(signal), signal)) || undefined;
  }

  /** It takes RDP's own bytes, since FreeRDP 3.10 cuts the text short when it converts them. */
  async #text(signal: AbortSignal): Promise<string | undefined> {
    const x = this.#x;
    const { clipboard } = this.#local;
    if (await clipboard.isOurs(signal)) return this.#local.readText(signal);
    if (!(await clipboard.targets(signal)).includes(x.atoms.UTF8_STRING)) return undefined;
    const raw = await clipboard.read(x.atoms._FREERDP_RAW, 2 * MAX_TEXT_BYTES, signal, (window) =>
      writeWords(x, window, "_FREERDP_CLIPRDR", "INTEGER", [UNICODE_TEXT]),
    );
    return raw?.data.toString("utf16le").split("\0", 1)[0]?.replaceAll("\r\n", "\n");
  }

  /** Throws unless the server can be given this text. */
  async check(text: string, signal: AbortSignal): Promise<void> {
    await this.#opened(signal);
    // No server says what it is. But xrdp mended both faults in 0.10, which also brought it the graphics pipeline.
    if (this.#log.hasGraphicsPipeline) return;
    const server = "This server may be xrdp 0.9, whose clipboard";
    if (/[\u{10000}-\u{10ffff}]/u.test(text)) {
      throw new RdpError(
        "unsupported",
        `${server} loses any text that has an emoji or another character beyond U+FFFF.`,
        "Leave those characters out, or upload the text as a file.",
      );
    }
    if (text.length > OLD_XRDP_LENGTH) {
      throw new RdpError(
        "limit_exceeded",
        `${server} garbles text of more than ${OLD_XRDP_LENGTH} characters.`,
        "Send it in parts, or upload it as a file.",
      );
    }
  }

  /** Resolves when the server has taken note, so that a paste key cannot overtake it. */
  write(text: string, signal: AbortSignal): Promise<Offered> {
    return this.#turns.run(async () => {
      await this.check(text, signal);
      const log = this.#log;
      const offer = this.#offerOf(text);
      const offered = { fetches: 0, changes: new Changes() };
      const answered = log.listsAnswered;
      await this.#local.clipboard.own(offer, signal, () => {
        offered.fetches++;
        offered.changes.notify();
      });
      await log.changes.until(() => log.listsAnswered > answered, signal);
      return offered;
    }, signal);
  }

  /**
   * FreeRDP would end each line with CRLF, which xrdp hands on to apps. But from an owner that says it is another
   * FreeRDP, it takes RDP's own formats and sends their bytes as they are.
   */
  #offerOf(text: string): Offer {
    const x = this.#x;
    const { UTF8_STRING, _FREERDP_RAW, _FREERDP_CLIPRDR_FORMATS: list } = x.atoms;
    const { window } = this.#local.clipboard;
    // FreeRDP 2 tells the server only of a list that differs, and the old text would be pasted again.
    this.#isPadded = !this.#isPadded;
    const formats = this.#isPadded ? [UNICODE_TEXT, NO_FORMAT] : [UNICODE_TEXT];
    // A count, then each format's number and its empty name.
    const data = Buffer.alloc(4 + formats.length * 5);
    data.writeUInt32LE(formats.length);
    for (const [index, format] of formats.entries()) data.writeUInt32LE(format, 4 + index * 5);
    writeWords(x, window, "_FREERDP_CLIPRDR_RAW", "INTEGER", [1]);
    writeBytes(x, window, list, { type: list, format: 8, data });
    return new Map([
      [_FREERDP_RAW, { type: _FREERDP_RAW, format: 8, data: Buffer.from(`${text}\0`, "utf16le") }],
      [UTF8_STRING, { type: UTF8_STRING, format: 8, data: Buffer.from(text) }],
    ]);
  }

  async #opened(signal: AbortSignal): Promise<void> {
    const log = this.#log;
    // FreeRDP greets the server with a list of its own, whose answer must not be taken for that of ours.
    await log.changes.until(
      () => log.listsAnswered > 0,
      signal,
      Math.max(0, this.#opensBy - performance.now()),
    );
    if (log.hasClipboard) return;
    throw new RdpError(
      "unsupported",
      "This RDP server shares no clipboard.",
      "Use `type`, which sends ASCII characters as keys.",
      { reason: "no_clipboard" },
    );
  }
}
