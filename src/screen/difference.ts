import { area, type Box, sameSize, union, wholeOf } from "../desktop/geometry.ts";
import { type Change, ChangedCells } from "./changed-cells.ts";
import { BAND_ROWS, type Frame } from "./frame.ts";

const MAX_REGIONS = 50;
const CARET = { minHeight: 8, maxHeight: 64, barWidth: 3 };

/** Where two frames differ, within `region` and outside `ignored`. */
export function changesBetween(
  before: Frame,
  after: Frame,
  region: Box = wholeOf(after),
  ignored: Box[] = [],
): Change[] {
  if (!sameSize(before, after)) return [{ box: region, pixels: area(region), contrast: 255 }];
  const cells = new ChangedCells(before, after, region);
  for (const box of ignored) cells.forget(box);
  return cells.gather();
}

/** Whether it has the shape of a text caret going on or off: a thin bar, or a terminal's block. */
export function isCaret({ box, pixels }: Change): boolean {
  if (box.height < CARET.minHeight || box.height > CARET.maxHeight || pixels < area(box) * 0.6) return false;
  return (
    box.width <= CARET.barWidth ||
    (box.width <= box.height * 0.65 && box.width <= 20 && pixels >= area(box) * 0.95)
  );
}

/** Whether changes in these boxes, whatever they are, lie too far apart to be one caret. */
export function isMoreThanCaret(boxes: Box[]): boolean {
  return boxes.length > 2 || (boxes.length > 0 && boxes.reduce(union).height > CARET.maxHeight);
}

/** The changes that someone would point out. One caret has blinked; two mean that it has moved. */
function noticeableChanges(before: Frame, after: Frame, region?: Box): Change[] {
  const changes = changesBetween(before, after, region);
  return changes.length === 1 && changes.every(isCaret) ? [] : changes;
}

/** The boxes of the noticeable changes, or one around them all if they are many. */
export function changedRegions(before: Frame, after: Frame, region?: Box): Box[] {
  const boxes = noticeableChanges(before, after, region).map(({ box }) => box);
  return boxes.length > MAX_REGIONS ? [boxes.reduce(union)] : boxes;
}

/** Whether there is any noticeable change. It is quick however much has changed. */
export function looksDifferent(before: Frame, after: Frame, region?: Box): boolean {
  if (before === after) return false;
  const differing = after.bands.filter(
    (band, index) => band !== before.bands[index] && !before.bands[index]?.equals(band),
  );
  if (!region && differing.length > CARET.maxHeight / BAND_ROWS + 1) return true;
  return noticeableChanges(before, after, region).length > 0;
}
