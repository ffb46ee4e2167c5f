import type { Point } from "../src/desktop/geometry.ts";
import { decodeFrame } from "../src/viewer/wire/frames.ts";
import { button, element, make, part } from "./elements.ts";
import { deviceScale, pixelAt } from "./scale.ts";

/** The picture of the session's screen, and how large it is shown. */
export class Screen {
  readonly canvas = element("canvas", HTMLCanvasElement);
  /** Exactly as large as the canvas. What is drawn over the screen goes in here. */
  readonly frame = part("screen");
  /** What scrolls when the screen is larger than the room for it. */
  readonly stage = part("stage");
  readonly #context = this.canvas.getContext("2d", { alpha: false }) as CanvasRenderingContext2D;
  #room = { width: 0, height: 0 };

  constructor() {
    const zoom = button("zoom", () => {
      zoom.ariaPressed = String(this.stage.classList.toggle("actual"));
      this.#layOut();
    });
    new ResizeObserver(([entry]) => {
      if (entry) this.#room = entry.contentRect;
      this.#layOut();
    }).observe(this.stage);
    this.#followPixelRatio();
  }

  draw(bytes: Uint8Array): void {
    const { width, height, tiles } = decodeFrame(bytes);
    const { canvas, frame } = this;
    if (frame.hidden || canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
      frame.hidden = false;
      this.#layOut();
    }
    for (const { box, rgba } of tiles)
      this.#context.putImageData(new ImageData(rgba, box.width), box.x, box.y);
  }

  /** Until the next frame, which is a whole one. */
  blank(): void {
    this.#context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    this.frame.hidden = true;
  }

  pixelUnder({ clientX: x, clientY: y }: Pick<MouseEvent, "clientX" | "clientY">): Point {
    return pixelAt({ x, y }, this.canvas.getBoundingClientRect(), this.canvas);
  }

  /** Puts something over a pixel of the screen, at any zoom. */
  pin({ style }: HTMLElement, { x, y }: Point): void {
    style.left = `${(100 * x) / this.canvas.width}%`;
    style.top = `${(100 * y) / this.canvas.height}%`;
  }

  /** Draws the eye to a point for a moment. */
  mark(point: Point): void {
    // A hidden marker's animation would never end.
    if (this.frame.hidden || document.hidden) return;
    const marker = make("div", { className: "marker", onanimationend: () => marker.remove() });
    this.pin(marker, point);
    this.frame.append(marker);
  }

  #layOut(): void {
    const { canvas, frame, stage } = this;
    const zoom = stage.classList.contains("actual") ? "actual" : document.fullscreenElement ? "fill" : "fit";
    const scale = deviceScale(zoom, canvas, this.#room, devicePixelRatio);
    frame.style.width = `${(canvas.width * scale) / devicePixelRatio}px`;
    frame.style.height = `${(canvas.height * scale) / devicePixelRatio}px`;
    frame.style.setProperty("--scale", String(scale / devicePixelRatio));
    canvas.style.imageRendering = Number.isInteger(scale) ? "pixelated" : "auto";
  }

  /** It changes when the window moves to another monitor. */
  #followPixelRatio(): void {
    this.#layOut();
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", () => this.#followPixelRatio(), { once: true });
  }
}
