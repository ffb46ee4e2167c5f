import type { Layout, Surface } from "./desktop.ts";
import { covers, type Point } from "./geometry.ts";

/** The one on top. */
export function surfaceAt({ surfaces }: Layout, point: Point): Surface | undefined {
  return surfaces.findLast(({ box }) => covers(box, point));
}
