import { bounded } from "../../async/abort.ts";
import type { XConnection } from "./connection.ts";
import { CHUNK_BYTES, packWords, writeBytes } from "./properties.ts";
import { DELETED, EVENT_MASK, type Value } from "./wire.ts";

/** A program that is given up on keeps a part of the text, so a busy one gets long. */
const REQUESTOR_SILENCE_MS = 60_000;

/** Puts a selection's contents in the properties that other programs name. */
export class Handover {
  readonly #x: XConnection;
  readonly #underWay = new Map<string, AbortController>();

  constructor(x: XConnection) {
    this.#x = x;
  }

  /** The requestor may be told at once. Resolves to whether it has been given all of the value. */
  async give(requestor: number, property: number, value: Value): Promise<boolean> {
    const x = this.#x;
    const key = `${requestor} ${property}`;
    this.#underWay.get(key)?.abort();
    // Tk refuses text of over 400,000 bytes in one part. All else is spared INCR's round trip for each.
    const isText = value.type === x.atoms.UTF8_STRING || value.type === x.atoms.STRING;
    if (!isText || value.data.length <= CHUNK_BYTES || requestor === x.root) {
      writeBytes(x, requestor, property, value);
      return true;
    }
    const transfer = new AbortController();
    this.#underWay.set(key, transfer);
    const isWhole = await this.#giveInParts(requestor, property, value, transfer.signal).catch(() => false);
    if (!transfer.signal.aborted) this.#underWay.delete(key);
    return isWhole;
  }

  /** Taking the property away is what asks for the next part, and an empty part is the last. */
  async #giveInParts(window: number, property: number, value: Value, signal: AbortSignal): Promise<boolean> {
    const x = this.#x;
    x.send("ChangeWindowAttributes", window, { eventMask: EVENT_MASK.propertyChange });
    writeBytes(x, window, property, packWords(x.atoms.INCR, [value.data.length]));
    for (let at = 0; ; at += CHUNK_BYTES) {
      const taken = await bounded(REQUESTOR_SILENCE_MS, signal, (inTime) =>
        x.next(
          "PropertyNotify",
          ({ wid, atom, state }) => wid === window && atom === property && state === DELETED,
          inTime,
        ),
      );
      if (!taken || signal.aborted) return false;
      const data = value.data.subarray(at, at + CHUNK_BYTES);
      writeBytes(x, window, property, { ...value, data });
      if (data.length === 0) return true;
    }
  }
}
