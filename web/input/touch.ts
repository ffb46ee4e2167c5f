import type { Point } from "../../src/desktop/geometry.ts";
import type { Input } from "../../src/viewer/wire/messages.ts";
import type { Screen } from "../screen.ts";
import { WheelSteps } from "./wheel.ts";

type Gesture =
  | { name: "none" | "over" | "drag" }
  | { name: "undecided"; start: PointerEvent; timer: number }
  | { name: "scroll"; at: Point };

const LONG_PRESS_MS = 500;
const DOUBLE_TAP_MS = 400;
/** A finger that moves less than this, in CSS pixels, has stayed in its place. */
const SLOP = 10;

/** A tap clicks, a long press right-clicks, one finger drags, and two pan the picture or else scroll the desktop. */
export function followTouch(screen: Screen, send: (input: Input) => void, signal: AbortSignal): void {
  const fingers = new Map<number, PointerEvent>();
  const wheel = new WheelSteps();
  let gesture: Gesture = { name: "none" };
  let lastTap: { event: PointerEvent; time: number } | undefined;

  const point = (event: PointerEvent, ...buttons: ("left" | "right")[]): void =>
    send({ type: "pointer", at: screen.pixelUnder(event), buttons, keys: [] });
  const click = (event: PointerEvent, button: "left" | "right"): void => {
    point(event, button);
    point(event);
  };
  const become = (next: Gesture): void => {
    if (gesture.name === "undecided") clearTimeout(gesture.timer);
    gesture = next;
  };

  const down = (event: PointerEvent): void => {
    fingers.set(event.pointerId, event);
    if (gesture.name === "undecided") become({ name: "scroll", at: screen.pixelUnder(gesture.start) });
    if (gesture.name !== "none") return;
    const timer = setTimeout(() => {
      click(event, "right");
      become({ name: "over" });
    }, LONG_PRESS_MS);
    become({ name: "undecided", start: event, timer });
  };

  const move = (event: PointerEvent): void => {
    const before = fingers.get(event.pointerId) ?? event;
    fingers.set(event.pointerId, event);
    if (gesture.name === "undecided" && distance(gesture.start, event) > SLOP) {
      point(gesture.start, "left");
      become({ name: "drag" });
    }
    if (!event.isPrimary) return;
    if (gesture.name === "drag") point(event, "left");
    if (gesture.name !== "scroll") return;
    const [dx, dy] = [before.clientX - event.clientX, before.clientY - event.clientY];
    const { stage } = screen;
    const { scrollLeft, scrollTop } = stage;
    stage.scrollBy(dx, dy);
    const hasPanned = stage.scrollLeft !== scrollLeft || stage.scrollTop !== scrollTop;
    const steps = hasPanned ? undefined : wheel.add(dx * 2, dy * 2);
    if (steps) send({ type: "wheel", at: gesture.at, keys: [], ...steps });
  };

  const up = (event: PointerEvent): void => {
    fingers.delete(event.pointerId);
    if (gesture.name === "undecided" && event.type === "pointerup") {
      // No finger hits the same pixel twice, as a double click must.
      const isSecond =
        lastTap &&
        event.timeStamp - lastTap.time < DOUBLE_TAP_MS &&
        distance(lastTap.event, event) < 2 * SLOP;
      lastTap = { event: (isSecond && lastTap?.event) || gesture.start, time: event.timeStamp };
      click(lastTap.event, "left");
    }
    if (gesture.name === "drag") point(event.isPrimary ? event : ([...fingers.values()][0] ?? event));
    become({ name: fingers.size > 0 ? "over" : "none" });
  };

  const handlers = [
    ["pointerdown", down],
    ["pointermove", move],
    ["pointerup", up],
    ["pointercancel", up],
  ] as const;
  for (const [type, handle] of handlers)
    screen.canvas.addEventListener(type, (event) => event.pointerType === "touch" && handle(event), {
      signal,
    });
}

function distance(a: PointerEvent, b: PointerEvent): number {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}
