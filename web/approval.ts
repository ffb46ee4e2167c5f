import type { Request, Status } from "../src/viewer/wire/messages.ts";
import { button, make, part } from "./elements.ts";
import type { Screen } from "./screen.ts";

/** A click that was meant for one question must not answer the next, which nobody has read yet. */
const READING_MS = 600;

/** The action that waits for a person's yes, and where on the screen it would go. */
export class Approval {
  readonly #screen: Screen;
  #open: Status["approval"] = null;
  #marks: HTMLElement[] = [];
  #reading: number | undefined;

  constructor(screen: Screen, send: (request: Request) => void) {
    this.#screen = screen;
    for (const type of ["approve", "refuse"] as const)
      button(type, () => this.#open && send({ type, id: this.#open.id }));
  }

  show(status: Status | undefined): void {
    const open = status?.approval ?? null;
    part("approval").hidden = !open;
    part("approval-answer").hidden = !status?.canControl;
    if (open?.id === this.#open?.id) return;
    this.#open = open;
    part("approval-reason").textContent = open?.reason ?? "";
    // These would change how the text around them reads, unseen.
    part("approval-action").textContent =
      open?.action.replaceAll(/\p{Cf}/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`) ?? "";
    button("approve").disabled = true;
    clearTimeout(this.#reading);
    this.#reading = window.setTimeout(() => (button("approve").disabled = false), READING_MS);
    this.mark();
  }

  /** To be called again once the screen is there. */
  mark(): void {
    for (const mark of this.#marks) mark.remove();
    this.#marks = (this.#open?.points ?? []).map((point) => {
      const mark = make("div", { className: "marker waiting" });
      this.#screen.pin(mark, point);
      this.#screen.frame.append(mark);
      return mark;
    });
  }
}
