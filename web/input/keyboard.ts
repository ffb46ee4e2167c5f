import { type Holdable, type Input, MAX_TYPED_LENGTH } from "../../src/viewer/wire/messages.ts";
import { button, element } from "../elements.ts";
import type { Clipboard } from "./clipboard.ts";
import { isPaste, type Keystroke, keystrokeOf, type Modifiers, modifiersOf } from "./keystroke.ts";

/** A phone's keyboard reports Backspace only by deleting, so the field always holds something to delete. */
const PADDING = "\u200b";
/** The code of a key that an input method has taken. Safari has no other sign of the Enter that ends a word. */
const TAKEN_BY_INPUT_METHOD = 229;

const isMac = /Mac|iPhone|iPad/.test(navigator.platform);

/** The person's keys. They go to an unseen text field, since only in one do dead keys and input methods work. */
export class Keyboard {
  readonly field = element("typing", HTMLTextAreaElement);
  readonly #send: (input: Input) => void;
  #isSpaceDown = false;
  #pasteKeys: Keystroke = { keys: ["ctrl"], chord: "v" };

  constructor(send: (input: Input) => void, clipboard: Clipboard) {
    this.#send = send;
    const { field } = this;
    field.value = PADDING;
    field.addEventListener("keydown", (event) => this.#pressed(event));
    field.addEventListener("keyup", (event) => this.#released(event));
    field.addEventListener("compositionstart", () => field.classList.add("composing"));
    // Browsers differ in which of these two comes last. The first to find the text takes it.
    field.addEventListener("compositionend", () => this.#takeText());
    field.addEventListener("input", (event) => (event as InputEvent).isComposing || this.#takeText());
    field.addEventListener("paste", (event) => {
      event.preventDefault();
      const text = event.clipboardData?.getData("text/plain") ?? "";
      if (clipboard.isNewerHere(text)) clipboard.paste(text);
      else send({ type: "keys", ...this.#pasteKeys });
    });
    // After Alt+Tab, the key comes up in some other window.
    field.addEventListener("blur", () => {
      this.#isSpaceDown = false;
      send({ type: "release" });
    });
  }

  /** What is to be down during a pointer event. */
  held(event: Modifiers): Holdable[] {
    return [...modifiersOf(event, isMac), ...(this.#isSpaceDown ? (["space"] as const) : [])];
  }

  focus(): void {
    this.field.focus({ preventScroll: true });
  }

  #pressed(event: KeyboardEvent): void {
    if (event.isComposing || event.keyCode === TAKEN_BY_INPUT_METHOD) return;
    const { key, code, ctrlKey, altKey, metaKey, shiftKey } = event;
    const altGraph = event.getModifierState("AltGraph");
    const stroke = keystrokeOf({ key, code, ctrlKey, altKey, metaKey, shiftKey, altGraph }, isMac);
    if (!stroke) return;
    if (isPaste(stroke)) {
      // Left to the browser, it brings a paste event with the person's clipboard in it.
      this.#pasteKeys = stroke;
      return;
    }
    event.preventDefault();
    if (stroke.chord === "F8" && stroke.keys.length === 0) {
      button("keys").focus();
      return;
    }
    // Displays of our own do not repeat a held key. And a Mac never reports the release of one under Command.
    if (key === " " && this.#isSpaceDown) this.#send({ type: "keys", keys: modifiersOf(event, isMac) });
    this.#isSpaceDown = key === " ";
    this.#send({ type: "keys", ...stroke });
  }

  #released(event: KeyboardEvent): void {
    if (!/^(Control|Alt|Meta|Shift| )$/.test(event.key)) return;
    this.#isSpaceDown = false;
    this.#send({ type: "keys", keys: this.held(event) });
  }

  #takeText(): void {
    const { field } = this;
    const { value } = field;
    field.classList.remove("composing");
    if (value === PADDING) return;
    field.value = PADDING;
    if (value === "") this.#send({ type: "keys", keys: [], chord: "Backspace" });
    const pieces = value.replace(PADDING, "").match(new RegExp(`.{1,${MAX_TYPED_LENGTH / 2}}`, "gsu"));
    for (const text of pieces ?? []) this.#send({ type: "text", text });
  }
}
