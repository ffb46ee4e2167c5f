import type { Box, Point, Size } from "../src/desktop/geometry.ts";

/** `fit` never blurs the screen by enlarging it; `fill`, for full screen, may. */
export type Zoom = "fit" | "fill" | "actual";

/** How many of the device's pixels show one pixel of the screen. A whole number is perfectly sharp. */
export function deviceScale(zoom: Zoom, screen: Size, room: Size, pixelRatio: number): number {
  const actual = Math.max(1, Math.round(pixelRatio));
  if (zoom === "actual") return actual;
  const most = Math.min(room.width / screen.width, room.height / screen.height) * pixelRatio;
  return zoom === "fit" && most > actual ? Math.floor(most) : most;
}

/** The screen's pixel under a point of the page, or the nearest one, when the screen is drawn in `shown`. */
export function pixelAt({ x, y }: Point, shown: Box, screen: Size): Point {
  const along = (offset: number, length: number, pixels: number): number =>
    Math.max(0, Math.min(pixels - 1, Math.floor((offset * pixels) / length)));
  return {
    x: along(x - shown.x, shown.width, screen.width),
    y: along(y - shown.y, shown.height, screen.height),
  };
}
