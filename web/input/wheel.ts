import { MAX_WHEEL_STEPS } from "../../src/viewer/wire/messages.ts";

/** A notch of a wheel comes as 53 to 120 pixels, by browser and system. Each must be one step. */
const NOTCH_PIXELS = 100;
const STEP_PIXELS = 50;

/** Turns scrolled pixels into wheel steps, gathering the small amounts that a touchpad or a finger gives. */
export class WheelSteps {
  readonly #gathered = { x: 0, y: 0 };

  add(x: number, y: number): { dx: number; dy: number } | undefined {
    const [dx, dy] = [this.#steps("x", x), this.#steps("y", y)];
    return dx || dy ? { dx, dy } : undefined;
  }

  #steps(axis: "x" | "y", pixels: number): number {
    const earlier = this.#gathered[axis];
    const total = pixels + (earlier * pixels < 0 ? 0 : earlier);
    const isStep = Math.abs(total) >= STEP_PIXELS;
    this.#gathered[axis] = isStep ? 0 : total;
    return isStep
      ? Math.sign(total) * Math.min(Math.round(Math.abs(total) / NOTCH_PIXELS), MAX_WHEEL_STEPS)
      : 0;
  }
}
