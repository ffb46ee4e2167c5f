import { type Input, MAX_MESSAGE_BYTES } from "../../src/viewer/wire/messages.ts";
import { toast } from "../toast.ts";

/** Carries text between the person's clipboard and the desktop's, only ever on their own key or click. */
export class Clipboard {
  readonly #send: (input: Input) => void;
  /** The person's last copy on the desktop: its text, or null if their own clipboard did not get it. */
  #copied: string | null | undefined;

  constructor(send: (input: Input) => void) {
    this.#send = send;
    // In another window they may copy something newer.
    addEventListener("blur", () => {
      this.#copied ??= undefined;
    });
  }

  /** If not, the paste key goes to the desktop as it is, which keeps the cells or the image that were copied there. */
  isNewerHere(text: string): boolean {
    return text !== "" && this.#copied !== null && text.replaceAll("\r\n", "\n") !== this.#copied;
  }

  paste(text: string): void {
    const input = { type: "paste", text } as const;
    if (new Blob([JSON.stringify(input)]).size > MAX_MESSAGE_BYTES) {
      toast(`A paste holds at most ${MAX_MESSAGE_BYTES >> 20} MiB. Upload the text as a file.`);
      return;
    }
    this.#copied = undefined;
    this.#send(input);
  }

  async pasteByButton(): Promise<void> {
    const text = await navigator.clipboard.readText().catch(() => undefined);
    if (text) this.paste(text);
    else
      toast(
        text === ""
          ? "Your clipboard holds no text."
          : "The browser would not give your clipboard. Press Ctrl+V on the screen.",
      );
  }

  async copied(text: string | null): Promise<void> {
    this.#copied = null;
    if (text === null) return toast("The desktop's clipboard holds no text, so yours is as it was.");
    try {
      await navigator.clipboard.writeText(text);
      this.#copied = text;
      toast("Copied to your clipboard.");
    } catch {
      toast("The browser kept this from your clipboard. Try Keys, then Copy from the desktop.");
    }
  }

  /** While others have control, the desktop's clipboard may change. */
  forget(): void {
    this.#copied = undefined;
  }
}
