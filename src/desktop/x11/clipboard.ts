import { abortable, within } from "../../async/abort.ts";
import { Changes } from "../../async/changes.ts";
import { RdpError } from "../../protocol/errors.ts";
import { MAX_TEXT_BYTES } from "../../protocol/messages.ts";
import type { Dispatch } from "../desktop.ts";
import { chord } from "../gestures.ts";
import { KEY, keysymOfCharacter } from "../keysyms.ts";
import type { XConnection } from "./connection.ts";
import { type FocusedWindow, findFocus, isXterm } from "./focus.ts";
import type { X11Input } from "./input.ts";
import { type Offer, Selection } from "./selection.ts";

/** Terminals pass Ctrl+V on to the program inside them. */
const TERMINALS =
  /term(inal|inator)?($|[^a-z])|konsole|alacritty|kitty|tilix|guake|yakuake|kgx|ptyxis|ghostty|^st(-256color)?$/i;
/** How long after it has taken the key an app may still come for the text. */
const FETCH_MS = 2000;
const RESTORE_MS = 2000;

/** The clipboard of one display. */
export class X11Clipboard {
  readonly #x: XConnection;
  readonly #input: X11Input;
  readonly #shared: boolean;
  readonly #clipboard: Selection;
  readonly #primary: Selection;

  /** On a `shared` display the clipboard is a person's, and a paste only borrows it. */
  constructor(x: XConnection, input: X11Input, shared: boolean) {
    this.#x = x;
    this.#input = input;
    this.#shared = shared;
    this.#clipboard = new Selection(x, "CLIPBOARD");
    this.#primary = new Selection(x, "PRIMARY");
  }

  async read(signal: AbortSignal): Promise<string | undefined> {
    const { UTF8_STRING, STRING } = this.#x.atoms;
    for (const target of [UTF8_STRING, STRING]) {
      const value = await this.#clipboard.read(target, MAX_TEXT_BYTES, signal);
      // Some owners answer any request with the one thing they have, even an image.
      if (value?.type === UTF8_STRING) return value.data.toString("utf8");
      if (value?.type === STRING) return value.data.toString("latin1");
    }
    return undefined;
  }

  write(text: string, signal: AbortSignal): Promise<void> {
    return this.#clipboard.own(this.#offer(text), signal);
  }

  async paste(text: string, dispatch: Dispatch): Promise<true | "unknown"> {
    const focus = await abortable(findFocus(this.#x), dispatch.signal);
    if (!focus)
      throw new RdpError(
        "not_delivered",
        "No window has the keyboard focus.",
        "Click where the text should go.",
      );
    const { selection, keys } = this.#wayToPaste(focus);
    const earlier = this.#shared ? await this.#copyOf(selection, dispatch.signal) : undefined;

    const offer = this.#offer(text);
    const hint = this.#x.atoms["x-kde-passwordManagerHint"];
    // Clipboard managers keep what carries this mark out of their history.
    if (this.#shared) offer.set(hint, { type: hint, format: 8, data: Buffer.from("secret") });
    const fetchers: number[] = [];
    const fetches = new Changes();
    const fetchedByApp = (): boolean => fetchers.some((window) => this.#x.sameClient(window, focus.id));
    try {
      await selection.own(offer, dispatch.signal, (requestor, target) => {
        if (target !== hint) fetchers.push(requestor);
        fetches.notify();
      });
      const sending = (): void => {
        dispatch.sending();
        fetchers.length = 0;
      };
      await this.#input.perform(chord(keys), { ...dispatch, sending });
      await this.#input.acknowledge(dispatch.signal);
      if (await fetches.until(fetchedByApp, dispatch.signal, FETCH_MS)) {
        await this.#input.acknowledge(dispatch.signal);
        return true;
      }
      // Some apps paste over a second connection, which looks just like a clipboard manager.
      if (fetchers.length > 0) return "unknown";
      throw new RdpError(
        "not_delivered",
        "The paste key was pressed, but the focused app did not fetch the text.",
        "Take a screenshot and click in a text field, or use --method keys.",
      );
    } finally {
      if (earlier) await within(RESTORE_MS, this.#restore(selection, earlier));
    }
  }

  #wayToPaste(focus: FocusedWindow): { selection: Selection; keys: number[] } {
    if (isXterm(focus) || /rxvt/i.test(focus.className))
      return { selection: this.#primary, keys: [KEY.shift, KEY.insert] };
    const modifiers = TERMINALS.test(focus.className) ? [KEY.control, KEY.shift] : [KEY.control];
    return { selection: this.#clipboard, keys: [...modifiers, keysymOfCharacter("v")] };
  }

  #offer(text: string): Offer {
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

  /** The selection in every format that holds data. Asking for the others would make the owner do something. */
  async #copyOf(selection: Selection, signal: AbortSignal): Promise<Offer> {
    const { UTF8_STRING, STRING, TEXT } = this.#x.atoms;
    const copy: Offer = new Map();
    let room = 8 * MAX_TEXT_BYTES;
    const targets = await selection.targets(signal);
    const names = await abortable(
      Promise.all(targets.map((atom) => this.#x.query("GetAtomName", atom))),
      signal,
    );
    for (const [index, target] of targets.entries()) {
      const name = names[index] ?? "";
      // An image comes in a dozen formats, each converted on request; PNG loses nothing.
      const isData = name.startsWith("image/")
        ? /png|svg/.test(name) || !names.includes("image/png")
        : /[/-]/.test(name);
      if (!isData && ![UTF8_STRING, STRING, TEXT].includes(target)) continue;
      const value = await selection.read(target, room, signal);
      if (value?.format) copy.set(target, value);
      room -= value?.data.length ?? 0;
    }
    return copy;
  }

  /** Unless the person has copied something newer. It runs after a time-out too, so it takes no deadline. */
  async #restore(selection: Selection, earlier: Offer): Promise<void> {
    const { closed } = this.#x;
    if (await selection.isOurs(closed)) await selection.own(earlier, closed);
  }
}
