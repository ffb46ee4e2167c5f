import { sameSize } from "../desktop/geometry.ts";
import { encodeFrame } from "./banded-png.ts";
import { crop, type Frame } from "./frame.ts";
import type { View } from "./view.ts";

export type ImageFormat = "png" | "jpeg";

export async function encodeView(frame: Frame, view: View, format: ImageFormat): Promise<Buffer> {
  if (format === "png" && sameSize(view, frame)) return encodeFrame(frame);

  const { default: sharp } = await import("sharp");
  const { region, width, height } = view;
  const raw = { width: region.width, height: region.height, channels: 3 } as const;
  const image = sharp(crop(frame, region), { raw }).resize(width, height, { fit: "fill" });
  // Coloured text smears when colour is kept at half the resolution, as it usually is in JPEG.
  const jpeg = { quality: 85, chromaSubsampling: "4:4:4", optimiseCoding: false };
  return (format === "png" ? image.png({ compressionLevel: 2 }) : image.jpeg(jpeg)).toBuffer();
}
