import { type Box, contains, type Point, type Size, wholeOf } from "../desktop/geometry.ts";
import { RdpError } from "../protocol/errors.ts";
import { fittedSize } from "../protocol/image-size.ts";

/** An image of `width` by `height` pixels that shows `region` of the screen. */
export interface View extends Size {
  region: Box;
}

export function viewOf(screen: Size, region: Box = wholeOf(screen), maxWidth = region.width): View {
  if (!contains(wholeOf(screen), region)) {
    const { x, y, width, height } = region;
    throw new RdpError(
      "usage",
      `The region ${x},${y},${width},${height} reaches outside the ${screen.width}x${screen.height} screen.`,
      "Give --region as X,Y,WIDTH,HEIGHT in screen pixels.",
    );
  }
  const width = Math.min(region.width, maxWidth);
  return { region, width, height: Math.max(1, Math.round((region.height * width) / region.width)) };
}

/** The same view, scaled down if need be to suit a model. */
export function fitted(view: View, maxSide: number | undefined): View {
  return maxSide === undefined ? view : { region: view.region, ...fittedSize(view, maxSide) };
}

/** Image pixels for each screen pixel. */
export function scaleOf({ width, region }: View): number {
  return width / region.width;
}

/** The screen pixel under the middle of an image pixel. */
export function toScreen({ width, height, region }: View, { x, y }: Point): Point {
  if (!(x >= 0 && x < width && y >= 0 && y < height)) {
    throw new RdpError(
      "usage",
      `The point (${x}, ${y}) is outside the ${width}x${height} image of that observation.`,
      `Use an x from 0 to ${width - 1} and a y from 0 to ${height - 1}.`,
    );
  }
  return {
    x: region.x + Math.floor(((Math.floor(x) + 0.5) * region.width) / width),
    y: region.y + Math.floor(((Math.floor(y) + 0.5) * region.height) / height),
  };
}

/** The part of an image that shows a box of the screen, rounded outwards. */
export function toImage({ width, height, region }: View, box: Box): Box {
  const [across, down] = [width / region.width, height / region.height];
  const [x, y] = [Math.floor((box.x - region.x) * across), Math.floor((box.y - region.y) * down)];
  return {
    x,
    y,
    width: Math.min(width, Math.ceil((box.x - region.x + box.width) * across)) - x,
    height: Math.min(height, Math.ceil((box.y - region.y + box.height) * down)) - y,
  };
}

/** The whole screen, at the scale of an earlier image. */
export function wholeScreenLike(screen: Size, earlier: View | undefined): View {
  return viewOf(screen, undefined, earlier && Math.max(1, Math.round(screen.width * scaleOf(earlier))));
}
