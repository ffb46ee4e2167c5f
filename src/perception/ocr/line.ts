import { type Box, grown, intersection, wholeOf } from "../../desktop/geometry.ts";
import { type Core, heightOf } from "./detect.ts";
import { median, type Strip } from "./text.ts";

/** A step in colour that is more than a gradient's. */
export const EDGE = 20;

/** How far apart two pixels are, in the channel where they differ most. */
export function step(rgb: Uint8Array, a: number, b: number): number {
  return Math.max(
    Math.abs((rgb[a * 3] as number) - (rgb[b * 3] as number)),
    Math.abs((rgb[a * 3 + 1] as number) - (rgb[b * 3 + 1] as number)),
    Math.abs((rgb[a * 3 + 2] as number) - (rgb[b * 3 + 2] as number)),
  );
}

/** The very rows that a line's letters take up, and columns enough to hold them. */
export function lineAround(strip: Strip, core: Core): Box {
  const tall = heightOf(core);
  const within = (box: Box): Box => intersection(box, wholeOf(strip)) as Box;
  const search = within(grown(core.box, Math.round(core.reach / 2), Math.ceil(core.reach + tall / 4)));
  const middle = core.box.y - search.y + (core.box.height >> 1);
  const edges = letterEdges(strip, search, middle, tall);

  const end = (direction: number): number => {
    let row = lastRow(edges, middle, direction);
    if (edges[row + direction] === undefined) {
      // It touches the next line, or the screen's edge. The thinnest row is the likeliest border.
      const isCut = row + search.y > 0 && row + search.y < strip.height - 1;
      for (let at = row; isCut && Math.abs(at - middle) > core.box.height / 2; at -= direction)
        if ((edges[at] as number) < (edges[row] as number)) row = at;
      return row;
    }
    // Dots, accents and underscores stand a little apart, and are thin.
    const thin = Math.max(2, Math.round(tall / 7));
    let [from, to] = [row + direction, 0];
    while (edges[from] === 0 && Math.abs(from - row) <= thin) from += direction;
    for (to = from; edges[to]; ) to += direction;
    return to !== from && edges[to] === 0 && Math.abs(to - from) <= thin ? to - direction : row;
  };
  const [top, bottom] = [end(-1), end(1)];
  const { x, width } = within(grown(core.box, Math.ceil(core.reach + 1.5 * tall), 0));
  return { x, width, y: search.y + top, height: bottom - top + 1 };
}

/** How many upright edges each row of a box has, other than those of frames and rules. */
function letterEdges({ rgb, width }: Strip, box: Box, middle: number, tall: number): number[] {
  // A bare column at the end of each row keeps the rows apart.
  const stride = box.width + 1;
  const isEdge = new Uint8Array(stride * box.height);
  const edges = new Array<number>(box.height).fill(0);
  for (let row = 0; row < box.height; row++) {
    for (let x = box.x === 0 ? 1 : 0, from = (box.y + row) * width + box.x; x < box.width; x++) {
      if (step(rgb, from + x, from + x - 1) <= EDGE) continue;
      isEdge[row * stride + x] = 1;
      (edges[row] as number)++;
    }
  }

  const shapes: { rows: number[]; height: number }[] = [];
  for (let start = middle * stride; start < (middle + 1) * stride; start++) {
    const rows: number[] = [];
    const waiting = [start];
    for (let at = waiting.pop(); at !== undefined; at = waiting.pop()) {
      if (!isEdge[at]) continue;
      isEdge[at] = 0;
      rows.push(Math.floor(at / stride));
      for (const row of [at - stride, at, at + stride]) waiting.push(row - 1, row, row + 1);
    }
    if (rows.length > 0) shapes.push({ rows, height: new Set(rows).size });
  }
  const usual = median(shapes.map(({ height }) => height)) ?? 0;
  for (const { rows, height } of shapes) {
    const isThin = rows.length < 6 * height;
    if (isThin && (height > tall || (height > 0.8 * tall && height > 1.4 * usual)))
      for (const row of rows) (edges[row] as number)--;
  }
  return edges;
}

/** The furthest row that has edges, with no more than the middle bare on the way. */
function lastRow(edges: number[], middle: number, direction: number): number {
  let row = middle;
  while (edges[row + direction] || (edges[row + direction] === 0 && Math.abs(row - middle) < 2))
    row += direction;
  return row;
}
