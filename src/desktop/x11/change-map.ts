import { type Box, intersection, type Size } from "../geometry.ts";

// A change map has one row for each row of the screen and one pixel for each of a few columns of it.
// That pixel is black if nothing in its stretch of the row has changed.

const COLUMNS = 8;
/** A large change comes in strips of this many rows, so that one can be encoded while the next travels. */
const STRIP_ROWS = 128;

export function columnsOf({ width }: Size): { x: number; width: number }[] {
  const step = Math.ceil(width / COLUMNS);
  return Array.from({ length: Math.ceil(width / step) }, (_, index) => ({
    x: index * step,
    width: Math.min(step, width - index * step),
  }));
}

/** The parts of these boxes in each strip of the screen, from the top. */
export function inStrips(boxes: Box[], { width, height }: Size): Box[][] {
  return Array.from({ length: Math.ceil(height / STRIP_ROWS) }, (_, index) =>
    boxes.flatMap(
      (box) => intersection(box, { x: 0, y: index * STRIP_ROWS, width, height: STRIP_ROWS }) ?? [],
    ),
  );
}

/** Boxes that cover every change, given the map as three bytes a pixel. They span gaps of up to `bridgedRows`. */
export function changedBoxes(map: Buffer, screen: Size, bridgedRows: number): Box[] {
  const columns = columnsOf(screen);
  const boxes: Box[] = [];
  for (const [index, column] of columns.entries()) {
    let open: Box | undefined;
    for (let y = 0; y < screen.height; y++) {
      const at = (y * columns.length + index) * 3;
      if (!map[at] && !map[at + 1] && !map[at + 2]) continue;
      if (open && y - (open.y + open.height) <= bridgedRows) {
        open.height = y - open.y + 1;
      } else {
        open = { ...column, y, height: 1 };
        boxes.push(open);
      }
    }
  }
  return boxes;
}
