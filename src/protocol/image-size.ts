/** The longer side of an image for a model, unless the operator says otherwise. */
export const DEFAULT_MAX_SIDE = 1280;

/** At a side of 1280 this is 1.15 megapixels, above which some models' servers scale an image without saying so. */
const SHARE_OF_SQUARE = 0.7;

interface Size {
  width: number;
  height: number;
}

/** Scaled down, if need be, to a longer side of `maxSide` and to most of that square's area. */
export function fittedSize({ width, height }: Size, maxSide: number): Size {
  const extent = Math.max(width, height, Math.sqrt((width * height) / SHARE_OF_SQUARE));
  if (extent <= maxSide) return { width, height };
  const shrunk = (length: number): number => Math.max(1, Math.floor((length * maxSide) / extent));
  return { width: shrunk(width), height: shrunk(height) };
}
