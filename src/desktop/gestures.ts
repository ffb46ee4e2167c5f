import type { Action, Button, Wheel } from "./desktop.ts";
import type { Point } from "./geometry.ts";

const DRAG_STEPS = 12;
/** Toolkits merge motion that comes at once, and start a drag only after seeing some of it. */
const DRAG_STEP_MS = 10;
/** A drop target must answer the last motion before the button comes up, or the drop is refused. */
const DROP_MS = 80;

/** `actions` with `keysyms` down throughout. */
export function holding(keysyms: number[], actions: Action[]): Action[] {
  return [
    ...keysyms.map((keysym): Action => ({ type: "key", keysym, down: true })),
    ...actions,
    ...keysyms.toReversed().map((keysym): Action => ({ type: "key", keysym, down: false })),
  ];
}

export function chord(keysyms: number[], holdMs = 0): Action[] {
  return holding(keysyms, holdMs > 0 ? [{ type: "pause", ms: holdMs }] : []);
}

export function clicks(at: Point, button: Button, count: number): Action[] {
  const click: Action[] = [
    { type: "button", button, down: true },
    { type: "button", button, down: false },
  ];
  return [{ type: "move", to: at }, ...Array.from({ length: count }, () => click).flat()];
}

export function dragging(from: Point, to: Point, button: Button): Action[] {
  const path = Array.from({ length: DRAG_STEPS }, (_, step): Action[] => {
    const along = (start: number, end: number): number =>
      Math.round(start + ((end - start) * (step + 1)) / DRAG_STEPS);
    return [
      { type: "pause", ms: DRAG_STEP_MS },
      { type: "move", to: { x: along(from.x, to.x), y: along(from.y, to.y) } },
    ];
  });
  return [
    { type: "move", to: from },
    { type: "button", button, down: true },
    ...path.flat(),
    { type: "pause", ms: DROP_MS },
    { type: "button", button, down: false },
  ];
}

export function scrolling(at: Point, dx: number, dy: number): Action[] {
  const turn = (steps: number, back: Wheel, forth: Wheel): Action[] =>
    Array.from({ length: Math.abs(steps) }, () => ({ type: "wheel", direction: steps < 0 ? back : forth }));
  return [{ type: "move", to: at }, ...turn(dy, "up", "down"), ...turn(dx, "left", "right")];
}
