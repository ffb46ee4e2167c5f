import { area, type Box, union } from "../../desktop/geometry.ts";
import type { Models } from "./models.ts";
import { type Job, middleRow, type Strip } from "./text.ts";

/** The detector marks only the middle of a line. The text reaches about `reach` pixels further, all round. */
export interface Core {
  box: Box;
  reach: number;
}

/** The detector's sizes must be multiples of this. */
const STEP = 32;
const LIKELY = 0.2;
const SURE = 0.5;
/** So many columns with no edge in them are not worth showing to the detector. */
const BARE_COLUMNS = 128;
const MARGIN = 16;
const EDGE = 16;

/** Where the lines of text in a strip are. */
export async function findCores(strip: Job, { detect }: Models): Promise<Core[]> {
  const cores: Core[] = [];
  for (const [left, right] of busyColumns(strip)) {
    const [width, height] = [right - left, strip.height].map((size) => Math.ceil(size / STEP) * STEP) as [
      number,
      number,
    ];
    const { values } = await detect(planesOf(strip, left, width, height), width, height);
    for (const found of islands(values, width)) {
      const box = { ...found, x: found.x + left };
      if (box.x + box.width > strip.width) box.width = strip.width - box.x;
      if (box.y + box.height > strip.height) box.height = strip.height - box.y;
      if (box.width > 1 && box.height > 1)
        cores.push({ box, reach: (0.75 * area(box)) / (box.width + box.height) });
    }
  }
  return joined(cores);
}

/** The stretches of columns in which the colour changes from one row to the next other than along a rule. */
function busyColumns({ rgb, width, height, top, bottom }: Job): [number, number][] {
  const isBusy = new Uint8Array(width);
  const line = width * 3;
  for (let y = Math.max(1, top - MARGIN); y < Math.min(height, bottom + MARGIN); y++) {
    for (let at = y * line + 3, end = (y + 1) * line; at < end; at++) {
      const here = (rgb[at] as number) - (rgb[at - 3] as number);
      const above = (rgb[at - line] as number) - (rgb[at - line - 3] as number);
      if (here - above > EDGE || above - here > EDGE) isBusy[((at - y * line) / 3) | 0] = 1;
    }
  }
  const stretches: [number, number][] = [];
  for (let x = isBusy.indexOf(1); x >= 0; x = isBusy.indexOf(1, x + 1)) {
    const last = stretches.at(-1);
    if (last && x - last[1] < BARE_COLUMNS) last[1] = Math.min(width, x + MARGIN);
    else stretches.push([Math.max(0, x - MARGIN), Math.min(width, x + MARGIN)]);
  }
  return stretches;
}

/** Blue, green and red from -1 to 1. Past the strip's edges, its last pixels go on. */
function planesOf(strip: Strip, left: number, width: number, height: number): Float32Array {
  const size = width * height;
  const planes = new Float32Array(3 * size);
  for (let y = 0, to = 0; y < height; y++) {
    const row = Math.min(y, strip.height - 1) * strip.width;
    for (let x = left; x < left + width; x++, to++) {
      const at = (row + Math.min(x, strip.width - 1)) * 3;
      planes[to] = (strip.rgb[at + 2] as number) / 127.5 - 1;
      planes[to + size] = (strip.rgb[at + 1] as number) / 127.5 - 1;
      planes[to + 2 * size] = (strip.rgb[at] as number) / 127.5 - 1;
    }
  }
  return planes;
}

/** The boxes around connected likely pixels. This wipes them off the map. */
function islands(map: Float32Array, width: number): Box[] {
  const boxes: Box[] = [];
  for (let start = 0; start < map.length; start++) {
    if ((map[start] as number) < LIKELY) continue;
    let [left, right, bottom, peak] = [width, 0, 0, 0];
    const waiting = [start];
    for (let at = waiting.pop(); at !== undefined; at = waiting.pop()) {
      if (!((map[at] as number) >= LIKELY)) continue;
      const x = at % width;
      peak = Math.max(peak, map[at] as number);
      map[at] = 0;
      left = Math.min(left, x);
      right = Math.max(right, x);
      bottom = Math.max(bottom, (at - x) / width);
      waiting.push(at - width, at + width);
      if (x > 0) waiting.push(at - 1);
      if (x < width - 1) waiting.push(at + 1);
    }
    const top = Math.floor(start / width);
    if (peak >= SURE) boxes.push({ x: left, y: top, width: right - left + 1, height: bottom - top + 1 });
  }
  return boxes;
}

export function heightOf({ box, reach }: Core): number {
  return box.height + 2 * reach;
}

/** The detector parts words by whim. So neighbours in a line are joined here, and parted later by their ink. */
function joined(cores: Core[]): Core[] {
  const lines: Core[] = [];
  for (const core of cores.sort((a, b) => a.box.x - b.box.x)) {
    const line = lines.findLast((other) => {
      const [low, high] = [heightOf(core), heightOf(other)].sort((a, b) => a - b) as [number, number];
      const gap = core.box.x - core.reach - (other.box.x + other.box.width + other.reach);
      return gap < high && high < 2 * low && Math.abs(middleRow(core.box) - middleRow(other.box)) < high / 4;
    });
    if (!line) lines.push(core);
    else {
      const { y, height } = core.box.width > line.box.width ? core.box : line.box;
      line.box = { ...union(line.box, core.box), y, height };
      line.reach = Math.max(line.reach, core.reach);
    }
  }
  return lines;
}
