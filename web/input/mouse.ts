import { BUTTONS, type Input } from "../../src/viewer/wire/messages.ts";
import type { Screen } from "../screen.ts";
import type { Keyboard } from "./keyboard.ts";
import { WheelSteps } from "./wheel.ts";

/** By `deltaMode`: a pixel, a line, a page. */
const DELTA_PIXELS = [1, 34, 500];

/** Sends the mouse or pen over the screen to the desktop, while `signal` lasts. */
export function followMouse(
  screen: Screen,
  keyboard: Keyboard,
  send: (input: Input) => void,
  signal: AbortSignal,
): void {
  const { canvas } = screen;
  let last: Input | undefined;
  const report = (event: PointerEvent): void => {
    if (event.pointerType === "touch") return;
    const at = screen.pixelUnder(event);
    if (event.type === "pointerdown") {
      // A drag goes on outside the picture.
      canvas.setPointerCapture(event.pointerId);
      // An input method shows its word and its choices at the field, which needs room for them.
      screen.pin(keyboard.field, {
        x: Math.min(at.x, canvas.width * 0.7),
        y: Math.min(at.y, canvas.height * 0.9),
      });
      keyboard.focus();
    }
    // A press that began elsewhere on the page is none of the desktop's business.
    const pressed = canvas.hasPointerCapture(event.pointerId) ? event.buttons : 0;
    const buttons = BUTTONS.filter((_, bit) => pressed & (1 << bit));
    // Without the focus, no key's release would be seen.
    const keys = document.hasFocus() && document.activeElement === keyboard.field ? keyboard.held(event) : [];
    const input: Input = { type: "pointer", at, buttons, keys };
    if (event.type !== "pointermove" || JSON.stringify(input) !== JSON.stringify(last)) send(input);
    last = input;
  };
  for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel"] as const)
    canvas.addEventListener(type, report, { signal });
  // These would take the focus, open the browser's menu, or paste into the unseen field.
  for (const type of ["mousedown", "mouseup", "contextmenu"] as const)
    canvas.addEventListener(type, (event) => event.preventDefault(), { signal });

  const wheel = new WheelSteps();
  const turn = (event: WheelEvent): void => {
    event.preventDefault();
    const unit = DELTA_PIXELS[event.deltaMode] ?? 1;
    const steps = wheel.add(event.deltaX * unit, event.deltaY * unit);
    keyboard.focus();
    if (steps) send({ type: "wheel", at: screen.pixelUnder(event), keys: keyboard.held(event), ...steps });
  };
  canvas.addEventListener("wheel", turn, { signal, passive: false });
}
