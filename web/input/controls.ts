import type { Input } from "../../src/viewer/wire/messages.ts";
import { button, element, make, part } from "../elements.ts";
import type { Screen } from "../screen.ts";
import { toast } from "../toast.ts";
import { Clipboard } from "./clipboard.ts";
import { Keyboard } from "./keyboard.ts";
import { followMouse } from "./mouse.ts";
import { followTouch } from "./touch.ts";

/** What a browser or its system acts on before the page hears of it, and what a phone has no key for. */
const CHORDS = [
  ...["Esc", "Tab", "Enter", "Super", "F8", "F11", "Alt+Tab", "Alt+F4", "Ctrl+Tab"],
  ...["Ctrl+N", "Ctrl+T", "Ctrl+W", "Ctrl+Q", "Ctrl+Shift+T", "Ctrl+Alt+Delete"],
];

/** The keyboard, pointer and clipboard, which reach the desktop only while the person has control. */
export class Controls {
  readonly clipboard: Clipboard;
  readonly #screen: Screen;
  readonly #send: (input: Input) => void;
  readonly #keyboard: Keyboard;
  #enabled: AbortController | undefined;

  constructor(screen: Screen, send: (input: Input) => void) {
    this.#screen = screen;
    this.#send = (input) => this.#enabled && send(input);
    this.clipboard = new Clipboard(this.#send);
    this.#keyboard = new Keyboard(this.#send, this.clipboard);
    this.#wireMenu();
    // What is typed next is meant for the desktop. Sent to this button, a space would switch Private off again.
    button("private", () => this.#keyboard.focus());
    screen.canvas.addEventListener("click", () => {
      if (!this.#enabled) toast("You are only watching, so the desktop did not get that click.");
    });
  }

  enable(isEnabled: boolean): void {
    if (isEnabled === (this.#enabled !== undefined)) return;
    this.#enabled?.abort();
    this.#enabled = isEnabled ? new AbortController() : undefined;
    this.#screen.frame.classList.toggle("yours", isEnabled);
    this.#keyboard.field.disabled = !isEnabled;
    this.clipboard.forget();
    part("keys-menu").togglePopover(false);
    if (!this.#enabled) return;
    followMouse(this.#screen, this.#keyboard, this.#send, this.#enabled.signal);
    followTouch(this.#screen, this.#send, this.#enabled.signal);
    this.offerFocus();
  }

  /** Not on a phone, where the keyboard would slide over the screen unasked. */
  offerFocus(): void {
    if (this.#enabled && !matchMedia("(pointer: coarse)").matches) this.#keyboard.focus();
  }

  #wireMenu(): void {
    const choose = (action: () => void) => (): void => {
      part("keys-menu").hidePopover();
      action();
      this.offerFocus();
    };
    const press = (chord: string): void => this.#send({ type: "keys", keys: [], chord });
    button(
      "paste",
      choose(() => this.clipboard.pasteByButton()),
    );
    button(
      "copy",
      choose(() => this.#send({ type: "copy" })),
    );
    button(
      "show-keyboard",
      choose(() => this.#keyboard.focus()),
    );
    part("chords").append(
      ...CHORDS.map((chord) => make("button", { onclick: choose(() => press(chord)) }, chord)),
    );
    const other = element("chord", HTMLInputElement);
    part("chord-form").addEventListener("submit", (event) => {
      event.preventDefault();
      choose(() => press(other.value.replaceAll(" ", "") || "space"))();
    });
  }
}
