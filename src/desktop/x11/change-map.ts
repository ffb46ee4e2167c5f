import type { Box, Size } from "../geometry.ts";

// A change map has one row for each row of the screen and one pixel for each of a few columns of it.
// That pixel is black if nothing in its stretch of the row has changed.

const COLUMNS = 8;
/** Unchanged rows between two changed ones that cost less to fetch than a request of their own. */
const BRIDGED_ROWS = 4;

export function columnsOf({ width }: Size): { x: number; width: number }[] {
  const step = Math.ceil(width / COLUMNS);
  return Array.from({ length: Math.ceil(width / step) }, (_, index) => ({
    x: index * step,
    width: Math.min(step, width - index * step),
  }));
}

/** Boxes that cover every change, given the map as three bytes a pixel. */
export function changedBoxes(map: Buffer, screen: Size): Box[] {
  const columns = columnsOf(screen);
  const boxes: Box[] = [];
  for (const [index, column] of columns.entries()) {
    let open: Box | undefined;
    for (let y = 0; y < screen.height; y++) {
      const at = (y * columns.length + index) * 3;
      if (!map[at] && !map[at + 1] && !map[at + 2]) continue;
      if (open && y - (open.y + open.height) <= BRIDGED_ROWS) {
        open.height = y - open.y + 1;
      } else {
        open = { ...column, y, height: 1 };
        boxes.push(open);
      }
    }
  }
  return boxes;
}
