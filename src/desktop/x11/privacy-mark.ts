import { Changes } from "../../async/changes.ts";
import type { PrivacyMark } from "../desktop.ts";
import type { XConnection } from "./connection.ts";
import { REPLACE } from "./properties.ts";
import { watchSelection } from "./selection-watch.ts";
import { CARDINAL, CURRENT_TIME, EVENT_MASK, NEW_VALUE, NONE } from "./wire.ts";

/** Its value is the version of this convention. Whatever that is, the property means that Private is on. */
const PROPERTY = "_RDPCLI_PRIVATE";
const VERSION = 1;
const SELECTIONS = ["CLIPBOARD", "PRIMARY"] as const;

/**
 * A property of the root window, which lasts as long as the display does. It is followed on the connection
 * that fetches pixels, so news of it comes before any pixel that was drawn later.
 */
export class X11PrivacyMark implements PrivacyMark {
  readonly changes = new Changes();
  readonly #x: XConnection;
  readonly #atom: number;
  #isSet = false;
  /** Without a watch that began with Private, any selection may hold a secret. */
  #watch: { copiedTo: Set<number>; stops: (() => void)[] } | undefined;

  static async open(x: XConnection): Promise<X11PrivacyMark> {
    const eventMask = EVENT_MASK.structureNotify | EVENT_MASK.propertyChange;
    x.send("ChangeWindowAttributes", x.root, { eventMask });
    const mark = new X11PrivacyMark(x, await x.query("InternAtom", false, PROPERTY));
    const { type } = await x.query("GetProperty", 0, x.root, mark.#atom, 0, 0, 1);
    mark.#isSet ||= type !== NONE;
    return mark;
  }

  private constructor(x: XConnection, atom: number) {
    this.#x = x;
    this.#atom = atom;
    x.on("PropertyNotify", (event) => {
      if (event.atom !== atom) return;
      this.#isSet = event.state === NEW_VALUE;
      this.changes.notify();
    });
  }

  get isSet(): boolean {
    return this.#isSet;
  }

  async write(on: boolean): Promise<void> {
    await (on ? this.#set() : this.#lift());
    await this.#x.sync();
  }

  async #set(): Promise<void> {
    const x = this.#x;
    const wasSet = this.#isSet;
    x.send("ChangeProperty", REPLACE, x.root, this.#atom, CARDINAL, 32, [VERSION]);
    if (wasSet || this.#watch) return;
    const copiedTo = new Set<number>();
    const watches = SELECTIONS.map((name) => watchSelection(x, name, (selection) => copiedTo.add(selection)));
    const stops = await Promise.all(watches).catch(() => undefined);
    this.#watch = stops && { copiedTo, stops };
  }

  async #lift(): Promise<void> {
    const x = this.#x;
    // This round trip also brings in the news of the last copy.
    const selections = await Promise.all(SELECTIONS.map((name) => x.query("InternAtom", false, name)));
    for (const selection of this.#watch?.copiedTo ?? selections)
      x.send("SetSelectionOwner", NONE, selection, CURRENT_TIME);
    for (const stop of this.#watch?.stops ?? []) stop();
    this.#watch = undefined;
    x.send("DeleteProperty", x.root, this.#atom);
  }
}
