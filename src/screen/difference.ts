import { area, type Box, intersection, sameSize, union, wholeOf } from "../desktop/geometry.ts";
import { BAND_ROWS, type Frame } from "./frame.ts";

/** Changed pixels that lie close together: a word, a button, a dialog. */
export interface Change {
  /** The smallest box around them. */
  box: Box;
  pixels: number;
  /** The largest step in any colour channel, up to 255. */
  contrast: number;
}

const CELL = 8;
const MAX_REGIONS = 50;
/** How many cells away a change still belongs to the same thing. Words lie further apart than lines. */
const REACH = { x: 2, y: 1 };
const CARET = { minHeight: 8, maxHeight: 64, barWidth: 3 };

/** Where two frames differ, within `region` and outside `ignored`. */
export function changesBetween(
  before: Frame,
  after: Frame,
  region: Box = wholeOf(after),
  ignored: Box[] = [],
): Change[] {
  if (!sameSize(before, after)) return [{ box: region, pixels: area(region), contrast: 255 }];
  const columns = Math.ceil(after.width / CELL) + REACH.x;
  const cells = changedCells(before, after, region, columns);
  for (const [key, { box }] of cells) if (ignored.some((mask) => intersection(mask, box))) cells.delete(key);

  const changes: Change[] = [];
  for (const [start, change] of cells) {
    cells.delete(start);
    for (const reached = [start]; reached.length > 0; ) {
      const key = reached.pop() as number;
      for (let down = -REACH.y; down <= REACH.y; down++) {
        for (let next = key + down * columns - REACH.x, last = next + 2 * REACH.x; next <= last; next++) {
          const cell = cells.get(next);
          if (!cell) continue;
          cells.delete(next);
          reached.push(next);
          change.box = union(change.box, cell.box);
          change.pixels += cell.pixels;
          change.contrast = Math.max(change.contrast, cell.contrast);
        }
      }
    }
    changes.push(change);
  }
  return changes;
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

function changedCells(before: Frame, after: Frame, region: Box, columns: number): Map<number, Change> {
  const cells = new Map<number, Change>();
  const {
    x: left,
    y: top,
    width,
    height,
  } = intersection(region, wholeOf(after)) ?? { x: 0, y: 0, width: 0, height: 0 };
  for (let y = top; y < top + height; y++) {
    const index = Math.floor(y / BAND_ROWS);
    const [old, now] = [before.bands[index] as Buffer, after.bands[index] as Buffer];
    const start = ((y % BAND_ROWS) * after.width + left) * 3;
    if (old === now || old.compare(now, start, start + width * 3, start, start + width * 3) === 0) continue;

    const rowKey = Math.floor(y / CELL) * columns;
    let cell: Change | undefined;
    for (let x = left, at = start; x < left + width; x++, at += 3) {
      if (x % CELL === 0) cell = undefined;
      const contrast = contrastOf(old, at, now, at);
      if (contrast === 0) continue;
      cell ??= cells.get(rowKey + Math.floor(x / CELL));
      if (!cell) {
        cell = { box: { x, y, width: 1, height: 1 }, pixels: 0, contrast };
        cells.set(rowKey + Math.floor(x / CELL), cell);
      }
      const { box } = cell;
      box.width = Math.max(box.x + box.width, x + 1) - Math.min(box.x, x);
      box.x = Math.min(box.x, x);
      box.height = y + 1 - box.y;
      cell.pixels++;
      cell.contrast = Math.max(cell.contrast, contrast);
    }
  }
  return cells;
}

/** How far apart two pixels are, in the channel where they differ most. */
export function contrastOf(a: Buffer, atA: number, b: Buffer, atB: number): number {
  return Math.max(
    Math.abs((a[atA] as number) - (b[atB] as number)),
    Math.abs((a[atA + 1] as number) - (b[atB + 1] as number)),
    Math.abs((a[atA + 2] as number) - (b[atB + 2] as number)),
  );
}
