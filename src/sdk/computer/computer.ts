import { pause } from "../../async/abort.ts";
import { type ErrorCode, RdpError } from "../../protocol/errors.ts";
import { DEFAULT_MAX_SIDE, fittedSize } from "../../protocol/image-size.ts";
import { MAX_TIMEOUT_MS } from "../../protocol/messages.ts";
import type { CallOptions, Screenshot, Session } from "../types.ts";

export interface ComputerOptions {
  /** The longer side of the model's images (default: 1280). Its coordinates are mapped back. */
  maxImageSide?: number;
}

/** @internal */
export interface Point {
  x: number;
  y: number;
}

const MAX_WAIT_S = 300;
/** Nothing that the model could do about these. */
const FATAL: ErrorCode[] = ["session_not_found", "internal"];
const NOT_OURS: ErrorCode[] = ["human_control", "paused", "private"];

/**
 * A session as a computer-use model sees it. Such a model knows nothing of observations, so the first action
 * of a turn cites the last image that it was shown, and each further one the settled result of the one before.
 * @internal
 */
export class Computer {
  readonly width: number;
  readonly height: number;
  readonly #session: Session;
  #view: Screenshot | undefined;

  static async on(session: Session, { maxImageSide = DEFAULT_MAX_SIDE }: ComputerOptions): Promise<Computer> {
    const maxWidth = fittedSize(await session.status(), maxImageSide).width;
    return new Computer(session, await session.screenshot({ maxWidth }));
  }

  private constructor(session: Session, { width, height }: Screenshot) {
    this.#session = session;
    this.width = width;
    this.height = height;
  }

  /** What the next action will cite. */
  get view(): Screenshot {
    if (this.#view) return this.#view;
    throw new RdpError(
      "observation_required",
      "You have not seen the screen yet.",
      "Take a screenshot first.",
      {
        dispatched: false,
      },
    );
  }

  async look(options: CallOptions): Promise<Screenshot> {
    return this.show(await this.#session.screenshot({ maxWidth: this.width }, options));
  }

  /** Takes note of an image that goes to the model. */
  show(view: Screenshot): Screenshot {
    this.#view = view;
    return view;
  }

  async wait(seconds: number, options: CallOptions): Promise<Screenshot> {
    if (!(seconds >= 0 && seconds <= MAX_WAIT_S))
      throw new RdpError("usage", `A wait takes from 0 to ${MAX_WAIT_S} seconds.`, "Give such a duration.");
    await pause(seconds * 1000, options.signal);
    return this.look(options);
  }

  /** In the model's pixels. */
  async pointer(options: CallOptions): Promise<Point> {
    const [{ x, y }, screen] = await Promise.all([
      this.#session.mousePosition({}, options),
      this.#session.status({}, options),
    ]);
    return {
      x: Math.floor(((x + 0.5) * this.width) / screen.width),
      y: Math.floor(((y + 0.5) * this.height) / screen.height),
    };
  }

  /** A part of the model's image, at the screen's own resolution. Later coordinates still mean the whole image. */
  zoom(from: Point, to: Point, options: CallOptions): Promise<Screenshot> {
    const { region: screen, width, height } = this.view;
    const [across, down] = [screen.width / width, screen.height / height];
    const [x, y] = [Math.floor(from.x * across), Math.floor(from.y * down)];
    const region = {
      x,
      y,
      width: Math.min(Math.ceil(to.x * across), screen.width) - x,
      height: Math.min(Math.ceil(to.y * down), screen.height) - y,
    };
    const maxWidth = Math.max(1, Math.min(width, Math.floor((region.width * height) / region.height)));
    return this.#session.screenshot({ region, maxWidth }, options);
  }

  /**
   * The failure of an action, to tell the model. While a person has control there is nothing for it to do,
   * so this waits until they hand back.
   */
  async explain(cause: unknown, options: CallOptions): Promise<RdpError> {
    if (!(cause instanceof RdpError) || FATAL.includes(cause.code) || options.signal?.aborted) throw cause;
    if (cause.code === "observation_stale")
      return new RdpError(
        cause.code,
        cause.message,
        "Look at the screen again before you act.",
        cause.details,
      );
    if (!NOT_OURS.includes(cause.code)) return cause;
    const { note } = await this.#session.wait({ condition: "control", timeoutMs: MAX_TIMEOUT_MS }, options);
    const hint = `Control is yours again, so look at the screen.${note ? ` The person wrote: ${note}` : ""}`;
    return new RdpError(cause.code, cause.message, hint, cause.details);
  }
}

/** @internal */
export function whatWasSent({ details: { dispatched } }: RdpError): string {
  return dispatched ? "Some or all of the input may have been sent." : "No input was sent.";
}
