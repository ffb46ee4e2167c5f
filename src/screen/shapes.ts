import { type Box, intersection, type Point, wholeOf } from "../desktop/geometry.ts";
import { contrastOf } from "./changed-cells.ts";
import { BAND_ROWS, type Frame } from "./frame.ts";

// Hovering and focusing recolour a control and draw straight lines on it, but leave its text and icon
// where they were. These functions look at shapes, so as to tell that from a control that says something else.

/** A step in colour that is surely the edge of something, and one that surely is not. */
const EDGE = 48;
const FLAT = 10;
/** Edges this long are borders, underlines and carets. The strokes of interface text are shorter. */
const STRAIGHT = { x: 14, y: 12 };
/** Fewer pixels of stroke than this are noise. One digit in place of another makes more. */
const STROKES = 3;
const UNDERLINE_REACH = 48;

/** The step in colour between a pixel of one frame and a pixel of another, or of the same. */
function stepBetween(a: Frame, ax: number, ay: number, b: Frame, bx: number, by: number): number {
  if (Math.min(ax, ay, bx, by) < 0 || Math.max(ax, bx) >= a.width || Math.max(ay, by) >= a.height) return 0;
  const [bandA, bandB] = [
    a.bands[Math.floor(ay / BAND_ROWS)] as Buffer,
    b.bands[Math.floor(by / BAND_ROWS)] as Buffer,
  ];
  return contrastOf(
    bandA,
    ((ay % BAND_ROWS) * a.width + ax) * 3,
    bandB,
    ((by % BAND_ROWS) * b.width + bx) * 3,
  );
}

/** Whether `shown` has text or icons in `box` where `other` is flat, `shift` rows further down. */
export function hasStrokesOnlyIn(shown: Frame, other: Frame, box: Box, shift = 0): boolean {
  const {
    x: left,
    y: top,
    width,
    height,
  } = intersection(box, wholeOf(shown)) ?? { ...box, width: 0, height: 0 };
  let count = 0;
  for (const [dx, dy, straight] of [
    [1, 0, STRAIGHT.x],
    [0, 1, STRAIGHT.y],
  ] as const) {
    const edge = (frame: Frame, x: number, y: number): number =>
      stepBetween(frame, x, y, frame, x + dx, y + dy);
    const isLine = (x: number, y: number): boolean => {
      let length = 1;
      for (const way of [-1, 1]) {
        for (
          let far = way;
          length < straight && edge(shown, x + far * dy, y + far * dx) >= EDGE / 2;
          far += way
        )
          length++;
      }
      return length >= straight;
    };
    for (let y = top; y < top + height && count < STROKES; y++) {
      for (let x = left; x < left + width; x++) {
        if (edge(shown, x, y) < EDGE) continue;
        // Smoothing moves an edge by a pixel when the colours on its two sides change.
        const nearby = Math.max(
          edge(other, x - dx, y + shift - dy),
          edge(other, x, y + shift),
          edge(other, x + dx, y + shift + dy),
        );
        if (nearby <= FLAT && !isLine(x, y) && !isOnUnderline(shown, other, x, y, shift)) count++;
      }
    }
  }
  return count >= STROKES;
}

/** An underline breaks around the tails of letters, so its short pieces and their ends are known by a long one. */
function isOnUnderline(shown: Frame, other: Frame, x: number, y: number, shift: number): boolean {
  return [y - 1, y].some((row) => {
    let run = 0;
    for (let at = x - UNDERLINE_REACH; at <= x + UNDERLINE_REACH && run < STRAIGHT.x; at++) {
      const isNew =
        stepBetween(shown, at, row, shown, at, row + 1) >= EDGE &&
        stepBetween(other, at, row + shift, other, at, row + shift + 1) <= FLAT;
      run = isNew ? run + 1 : 0;
    }
    return run >= STRAIGHT.x;
  });
}

/** How far the colour at `point` runs on to each side without an edge. */
export function flatAround(frame: Frame, { x, y }: Point): Box {
  const reach = (dx: number, dy: number, room: number): number => {
    let far = 0;
    while (
      far < room &&
      stepBetween(frame, x + far * dx, y + far * dy, frame, x + (far + 1) * dx, y + (far + 1) * dy) <= FLAT
    )
      far++;
    return far;
  };
  const [left, up] = [reach(-1, 0, x), reach(0, -1, y)];
  return {
    x: x - left,
    y: y - up,
    width: left + 1 + reach(1, 0, frame.width - 1 - x),
    height: up + 1 + reach(0, 1, frame.height - 1 - y),
  };
}

/** For each row of `box`, the longest run of pixels that changed by `contrast` or more. */
export function changedRuns(before: Frame, after: Frame, box: Box, contrast: number): number[] {
  return Array.from({ length: box.height }, (_, row) => {
    let longest = 0;
    for (let x = box.x, run = 0; x < box.x + box.width; x++) {
      run = stepBetween(before, x, box.y + row, after, x, box.y + row) >= contrast ? run + 1 : 0;
      longest = Math.max(longest, run);
    }
    return longest;
  });
}
