import {
  area,
  type Box,
  covers,
  grown,
  intersection,
  type Point,
  union,
  wholeOf,
} from "../desktop/geometry.ts";
import type { Change } from "./changed-cells.ts";
import { changesBetween, isCaret } from "./difference.ts";
import { type Frame, isOneColour } from "./frame.ts";
import { changedRuns, flatAround, hasStrokesOnlyIn } from "./shapes.ts";

/** Two looks at the screen, and what is known to explain a difference between them. */
export interface Comparison {
  before: Frame;
  after: Frame;
  /** Where the pointer has lately come from and gone to. Only there can something light up or go dark. */
  pointers: Point[];
  /** Windows that lie over the others without being part of them, such as tooltips. */
  ignored: Box[];
  /** Where the input just before was aimed, if its result there may be missing from `before`. */
  touched: Point | undefined;
  /** Whether text was entered so shortly before that its echo may be missing from `before`. */
  afterTyping: boolean;
}

/** What counts as "around" a target, in pixels to each side. */
const NEAR = { x: 40, y: 16 };
/** Buttons, fields and rows are no taller than this. */
const CONTROL_HEIGHT = 160;
const LINE_HEIGHT = 40;
/** Toasts and banners are no taller than this. A dialog, with its message and its buttons, is. */
const STRIP_HEIGHT = 72;
const BAR_WIDTH = 200;
/** The digits of a clock that change at once mostly take less room than this, and a name more. */
const WORD_WIDTH = 32;
/** Steps in colour up to this are tints, such as that of the current line. */
const FAINT = 24;
/** Rows by which a button may rise or sink under the pointer. */
const LIFTS = [0, -1, 1, -2, 2];
/** Shares of the focused window: a panel with straight edges, and changes of any shape taken together. */
const PANEL_SHARE = 0.015;
const LARGE_SHARE = 0.2;

/** The change, if any, after which a click at `target` may no longer hit what the sender saw there. */
export function changeAtTarget(comparison: Comparison, target: Point): Box | undefined {
  const { before, after, ignored } = comparison;
  const near = grown({ ...target, width: 1, height: 1 }, NEAR.x, NEAR.y);
  // The label of a wide button or row may be far from the point.
  const flat = flatAround(before, target);
  const around = flat.height <= CONTROL_HEIGHT ? [near, grown(flat, NEAR.x / 2, 0)] : [near];
  const row = { ...near, x: 0, width: before.width };

  // Far enough that a change which is cut off there is still too tall for a control.
  const rows = grown(around.reduce(union, row), 0, CONTROL_HEIGHT);

  return changesBetween(before, after, rows, ignored).find((change) => {
    const isAround = around.some((box) => intersection(box, change.box));
    if ((!isAround && !intersection(row, change.box)) || isCosmetic(comparison, change, near)) return false;
    if (isAround) return true;
    // A row's Delete button looks the same when the list has scrolled. Only the rest of the row tells.
    const isOtherRow =
      isInChangedList(comparison, change.box, target) || isReworded(comparison, change.box, near);
    return isOtherRow && repeatsDownwards(before, near);
  })?.box;
}

/** The change, if any, that is large enough for keys to `window` to mean something else now. */
export function changeInWindow(
  { before, after, ignored, afterTyping }: Comparison,
  window: Box,
): Box | undefined {
  const changes = changesBetween(before, after, window, ignored).sort((a, b) => area(b.box) - area(a.box));
  // The echo of long text scrolls the whole view, but like all text it leaves most of the background alone.
  const counted = afterTyping ? changes.filter(isFilled) : changes;
  const isLarge = counted.reduce((sum, { box }) => sum + area(box), 0) >= area(window) * LARGE_SHARE;
  if (isLarge && counted.some(({ box }) => box.height > CONTROL_HEIGHT / 2)) return counted[0]?.box;

  return changes.find((change) => {
    const { box } = change;
    if (
      area(box) < area(window) * PANEL_SHARE ||
      box.height <= STRIP_HEIGHT ||
      isOutline(before, after, change)
    )
      return false;
    // Echoed text has no long straight edges, but a dialog has one at the top and one at the bottom.
    const long = changedRuns(before, after, box, FAINT).map((run) => run >= Math.max(120, box.width / 2));
    return long.lastIndexOf(true) - long.indexOf(true) > LINE_HEIGHT;
  })?.box;
}

/** A title bar that has changed colour, or a banner: where the focus is unknown, the only sign that it has moved. */
export function changeOfBar({ before, after, pointers }: Comparison): Box | undefined {
  return changesBetween(before, after).find((change) => {
    const { box, contrast } = change;
    const isBar = box.width >= BAR_WIDTH && box.height >= 12 && box.height <= STRIP_HEIGHT;
    return isBar && contrast > FAINT && isFilled(change) && !pointers.some((pointer) => covers(box, pointer));
  })?.box;
}

function isCosmetic(
  { before, after, pointers, touched, afterTyping }: Comparison,
  change: Change,
  near: Box,
): boolean {
  const { box, contrast } = change;
  if (isCaret(change) || isOutline(before, after, change)) return true;
  if (box.height > CONTROL_HEIGHT) return false;
  if (contrast <= FAINT) return true;

  // The rim of a highlight has round corners and dashes, which would pass for strokes.
  const hasRim = box.height >= 16 && changedRuns(before, after, box, 1).some((run) => run >= 16);
  const inside = hasRim ? grown(box, -6, -3) : box;
  // A row's highlight joins the target to the box that the last click has ticked, far along that row.
  const parts = touched && box.height <= STRIP_HEIGHT ? besides(inside, touched, near) : [inside];
  const lost = (shift: number): boolean => parts.some((part) => hasStrokesOnlyIn(before, after, part, shift));
  const gained = (shift: number): boolean =>
    parts.some((part) => hasStrokesOnlyIn(after, before, part, -shift));
  const isHovered = pointers.some((pointer) => covers(grown(box, NEAR.y), pointer));
  if (isHovered && (hasRim ? LIFTS : [0]).some((shift) => !lost(shift) && !gained(shift))) return true;
  return afterTyping && box.height <= LINE_HEIGHT && !isFilled(change) && gained(0) && !lost(0);
}

/** The parts of `box` to the left and right of what is at `point`, unless that is `near` too. */
function besides(box: Box, point: Point, near: Box): Box[] {
  const gap = grown({ ...point, width: 1, height: 1 }, NEAR.y);
  if (!covers(box, point) || intersection(gap, near)) return [box];
  const right = gap.x + gap.width;
  return [
    { ...box, width: gap.x - box.x },
    { ...box, x: right, width: box.x + box.width - right },
  ];
}

/** Whether a word or more has given way to another, in the row of a target that has text or an icon. */
function isReworded({ before, after }: Comparison, box: Box, near: Box): boolean {
  return (
    box.width > Math.max(WORD_WIDTH, 1.5 * box.height) &&
    !isOneColour(before, intersection(coreOf(near), wholeOf(before)) ?? box) &&
    hasStrokesOnlyIn(before, after, box) &&
    hasStrokesOnlyIn(after, before, box)
  );
}

function coreOf(near: Box): Box {
  return grown(near, -NEAR.x / 2, -NEAR.y / 2);
}

/** A focus ring or a border that came, went or changed colour, with nothing new inside it. */
function isOutline(before: Frame, after: Frame, { box, pixels }: Change): boolean {
  if (Math.min(box.width, box.height) < 16 || pixels > (box.width + box.height) * 2 * 5) return false;
  const sides = changedRuns(before, after, box, 1).filter((run) => run >= box.width / 2).length;
  const inside = box.width < 24 ? grown(box, -4) : grown(box, -8, -6);
  return sides >= 2 && changesBetween(before, after, inside).every(isCaret);
}

function isFilled({ box, pixels }: Change): boolean {
  return pixels > area(box) * 0.6;
}

/** Whether the columns of `box` have changed in several lines, or over a long stretch, around the target's row. */
function isInChangedList({ before, after }: Comparison, box: Box, target: Point): boolean {
  if (box.height > CONTROL_HEIGHT && box.width > 24) return true;
  const rows = changedRuns(
    before,
    after,
    { ...box, y: target.y - CONTROL_HEIGHT, height: 2 * CONTROL_HEIGHT },
    FAINT,
  ).map(Boolean);
  const lines = rows.filter((changed, index) => changed && !rows[index - 1]).length;
  return lines >= 3 && rows.lastIndexOf(true) - rows.indexOf(true) > 2 * LINE_HEIGHT;
}

/** Whether the same text and icons, or the same lack of them, stand a row or so above or below. */
function repeatsDownwards(frame: Frame, box: Box): boolean {
  const core = coreOf(box);
  for (let shift = 10; shift <= CONTROL_HEIGHT; shift++) {
    if ([shift, -shift].some((rows) => !hasStrokesOnlyIn(frame, frame, core, rows))) return true;
  }
  return false;
}
