import type { ServerMessage } from "../src/viewer/wire/messages.ts";
import { element } from "./elements.ts";
import type { Screen } from "./screen.ts";

type CursorMessage = Extract<ServerMessage, { type: "cursor" }>;

/** The desktop's cursor: drawn over the screen, and lent to the person's own pointer while they have control. */
export class Cursor {
  readonly #screen: Screen;
  readonly #image = element("cursor", HTMLImageElement);
  #latest: CursorMessage["shape"];

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  show({ at, shape }: CursorMessage): void {
    this.#screen.pin(this.#image, at);
    if (shape) this.#reshape(shape);
  }

  async #reshape(shape: NonNullable<CursorMessage["shape"]>): Promise<void> {
    this.#latest = shape;
    const { width, height, hot, rgba } = shape;
    const canvas = new OffscreenCanvas(width, height);
    const bytes = Uint8ClampedArray.from(atob(rgba), (character) => character.charCodeAt(0));
    canvas.getContext("2d")?.putImageData(new ImageData(bytes, width), 0, 0);
    const picture = await canvas.convertToBlob();
    if (shape !== this.#latest) return;

    const image = this.#image;
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(picture);
    image.style.transform = `scale(var(--scale)) translate(${-hot.x}px, ${-hot.y}px)`;
    image.hidden = false;
    this.#screen.frame.style.setProperty("--cursor", `url(${image.src}) ${hot.x} ${hot.y}, default`);
  }
}
