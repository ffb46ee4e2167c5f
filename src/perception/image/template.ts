import type { Size } from "../../desktop/geometry.ts";
import { RdpError } from "../../protocol/errors.ts";
import { loadPicture } from "../../screen/picture.ts";

/** A picture to look for. Only its opaque pixels count. */
export interface Template extends Size {
  rgba: Uint8Array;
  /** The numbers of the opaque pixels, row by row. */
  opaque: Uint32Array;
  /** For each of those, its squared distance from their mean colour. */
  spread: Float32Array;
}

const OPAQUE = 250;

export async function loadTemplate(path: string, screen: Size): Promise<Template> {
  const { default: sharp } = await import("sharp");
  const image = sharp(await loadPicture(path), { autoOrient: true });
  const { width, height } = (await image.metadata()).autoOrient;
  if (width > screen.width || height > screen.height) {
    throw new RdpError(
      "usage",
      `${path} is ${width}x${height}, which does not fit on the ${screen.width}x${screen.height} screen.`,
      "Cut the part to look for from a screenshot.",
    );
  }
  const template = templateOf(await image.toColourspace("srgb").ensureAlpha().raw().toBuffer(), {
    width,
    height,
  });
  if (template.spread.some((spread) => spread >= 1)) return template;
  throw new RdpError(
    "usage",
    `What is opaque in ${path} has only one colour, so it has no place of its own.`,
    "Cut it from a screenshot, with some of its surroundings.",
  );
}

export function templateOf(rgba: Uint8Array, { width, height }: Size): Template {
  const opaque = new Uint32Array(width * height)
    .map((_, pixel) => pixel)
    .filter((pixel) => (rgba[pixel * 4 + 3] as number) >= OPAQUE);
  const spread = new Float32Array(opaque.length);
  for (let channel = 0; channel < 3; channel++) {
    const value = (pixel: number): number => rgba[pixel * 4 + channel] as number;
    const mean = opaque.reduce((sum, pixel) => sum + value(pixel), 0) / opaque.length;
    for (let at = 0; at < opaque.length; at++)
      (spread[at] as number) += (value(opaque[at] as number) - mean) ** 2;
  }
  return { width, height, rgba, opaque, spread };
}
