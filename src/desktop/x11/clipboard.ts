import { MAX_TEXT_BYTES } from "../../protocol/messages.ts";
import { MAX_IMAGE_BYTES } from "../desktop.ts";
import type { XConnection } from "./connection.ts";
import { type Offer, Selection } from "./selection.ts";

/** The clipboard of one display, in terms of text and images. */
export class X11Clipboard {
  readonly clipboard: Selection;
  /** What xterm pastes. */
  readonly primary: Selection;
  readonly #x: XConnection;

  constructor(x: XConnection) {
    this.#x = x;
    this.clipboard = new Selection(x, "CLIPBOARD");
    this.primary = new Selection(x, "PRIMARY");
  }

  async readText(signal: AbortSignal): Promise<string | undefined> {
    const { UTF8_STRING, STRING } = this.#x.atoms;
    // Some owners answer any request with the one thing they have, even an image.
    const targets = await this.clipboard.targets(signal);
    for (const target of [UTF8_STRING, STRING].filter(
      (text) => targets.length === 0 || targets.includes(text),
    )) {
      const value = await this.clipboard.read(target, MAX_TEXT_BYTES, signal);
      if (value?.type === UTF8_STRING) return value.data.toString("utf8");
      if (value?.type === STRING) return value.data.toString("latin1");
    }
    return undefined;
  }

  async readImage(signal: AbortSignal): Promise<Buffer | undefined> {
    const { atoms } = this.#x;
    const targets = await this.clipboard.targets(signal);
    const target = [atoms["image/png"], atoms["image/jpeg"]].find((format) => targets.includes(format));
    return target ? (await this.clipboard.read(target, MAX_IMAGE_BYTES, signal))?.data : undefined;
  }

  writeText(text: string, signal: AbortSignal): Promise<void> {
    return this.clipboard.own(this.offerOf(text), signal);
  }

  writeImage(png: Buffer, signal: AbortSignal): Promise<void> {
    const type = this.#x.atoms["image/png"];
    return this.clipboard.own(new Map([[type, { type, format: 8, data: png }]]), signal);
  }

  offerOf(text: string): Offer {
    const { atoms } = this.#x;
    const utf8 = { type: atoms.UTF8_STRING, format: 8, data: Buffer.from(text) };
    const mime = atoms["text/plain;charset=utf-8"];
    const offer: Offer = new Map([
      [atoms.UTF8_STRING, utf8],
      [mime, { ...utf8, type: mime }],
      [atoms.TEXT, utf8],
    ]);
    // STRING is Latin-1. Offering it for other text would hand an old app question marks and call that delivered.
    if (!/[\u0100-\uffff]/.test(text))
      offer.set(atoms.STRING, { type: atoms.STRING, format: 8, data: Buffer.from(text, "latin1") });
    return offer;
  }
}
