import { crc32 } from "node:zlib";
import type { Box } from "../../desktop/geometry.ts";
import { BAND_ROWS, type Frame } from "../../screen/frame.ts";

/** From `top` up to `bottom`. */
export interface Rows {
  top: number;
  bottom: number;
}

export interface Changes {
  /** How far the area has scrolled. */
  down: number;
  /** The rows that this does not explain. */
  changed: Rows[];
}

/** With fewer changed rows than this, it is not worth looking for a scroll. */
const MANY_ROWS = 64;

export function changesIn(before: Frame, after: Frame, area: Box): Changes {
  const [old, now] = [rowsIn(before, area), rowsIn(after, area)];
  const differing = (down: number): number[] =>
    [...now.keys()].filter((row) => !old[row - down]?.equals(now[row] as Buffer));
  const still = differing(0);
  const down = still.length < MANY_ROWS ? 0 : likeliestScroll(old, now);
  const scrolled = down === 0 ? still : differing(down);
  return scrolled.length < still.length
    ? { down, changed: inRuns(scrolled, area.y) }
    : { down: 0, changed: inRuns(still, area.y) };
}

function rowsIn({ bands, width }: Frame, area: Box): Buffer[] {
  return Array.from({ length: area.height }, (_, row) => {
    const y = area.y + row;
    const from = ((y % BAND_ROWS) * width + area.x) * 3;
    return (bands[Math.floor(y / BAND_ROWS)] as Buffer).subarray(from, from + area.width * 3);
  });
}

/** Each row that was the only one of its kind votes for how far it has moved. */
function likeliestScroll(old: Buffer[], now: Buffer[]): number {
  const places = new Map<number, number | undefined>();
  for (const [row, hash] of old.map((pixels) => crc32(pixels)).entries())
    places.set(hash, places.has(hash) ? undefined : row);
  const votes = new Map<number, number>();
  for (const [row, pixels] of now.entries()) {
    const down = row - (places.get(crc32(pixels)) ?? row);
    if (down !== 0) votes.set(down, (votes.get(down) ?? 0) + 1);
  }
  return [...votes].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
}

function inRuns(rows: number[], first: number): Rows[] {
  const runs: Rows[] = [];
  for (const y of rows.map((row) => first + row)) {
    const last = runs.at(-1);
    if (last?.bottom === y) last.bottom++;
    else runs.push({ top: y, bottom: y + 1 });
  }
  return runs;
}
