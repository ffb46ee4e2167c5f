import type { Box } from "../../desktop/geometry.ts";

/** Neighbours often share a border. */
const SLACK = 3;

/** Top to bottom wherever a line can be drawn across between them, and otherwise left to right. */
export function inReadingOrder<T>(items: T[], boxOf: (item: T) => Box): T[] {
  if (items.length < 2) return items;
  for (const [start, size] of [
    ["y", "height"],
    ["x", "width"],
  ] as const) {
    const bands: T[][] = [];
    let end = Number.NEGATIVE_INFINITY;
    for (const item of items.toSorted((a, b) => boxOf(a)[start] - boxOf(b)[start])) {
      const box = boxOf(item);
      if (box[start] >= end - SLACK) bands.push([]);
      bands.at(-1)?.push(item);
      end = Math.max(end, box[start] + box[size]);
    }
    if (bands.length > 1) return bands.flatMap((band) => inReadingOrder(band, boxOf));
  }
  return items;
}
