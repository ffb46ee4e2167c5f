import { sameSize } from "../desktop/geometry.ts";
import { encodeFrame } from "./banded-png.ts";
import { crop, type Frame } from "./frame.ts";
import type { View } from "./view.ts";

export type ImageFormat = "png" | "jpeg";

/** `overlay` is an image of the view's size to draw on top. */
export async function encodeView(
  frame: Frame,
  view: View,
  format: ImageFormat,
  overlay?: Buffer,
): Promise<Buffer> {
  if (format === "png" && sameSize(view, frame) && !overlay) return encodeFrame(frame);

  const { default: sharp } = await import("sharp");
  const { region, width, height } = view;
  const raw = { width: region.width, height: region.height, channels: 3 } as const;
  const image = sharp(crop(frame, region), { raw }).resize(width, height, { fit: "fill" });
  if (overlay) image.composite([{ input: overlay }]);
  // Coloured text smears when colour is kept at half the resolution, as it usually is in JPEG.
  const jpeg = { quality: 85, chromaSubsampling: "4:4:4", optimiseCoding: false };
  return (format === "png" ? image.png({ compressionLevel: 2 }) : image.jpeg(jpeg)).toBuffer();
}
