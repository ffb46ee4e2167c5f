import { MAX_IMAGE_BYTES } from "../desktop/desktop.ts";
import type { Size } from "../desktop/geometry.ts";
import { messageOf, RdpError, systemCode } from "../protocol/errors.ts";
import { FileTooLong, readRegularFile } from "../protocol/regular-file.ts";
import type { ImageFormat } from "./encode.ts";

// Images that come from elsewhere than the screen: a user's file, or what an app has copied.

const MAX_PIXELS = 100_000_000;
/** Not SVG, which can name other files to draw. */
const FORMATS = ["png", "jpeg", "webp", "gif", "tiff"];

/** A local image file as a PNG. */
export async function loadPicture(path: string): Promise<Buffer> {
  const file = await readRegularFile(path, MAX_IMAGE_BYTES).catch((error) => {
    if (error instanceof FileTooLong) tooLarge(path);
    const code = systemCode(error) === "EACCES" ? "permission_denied" : "not_found";
    throw new RdpError(code, `Cannot read the image: ${messageOf(error)}`, "Check the path.");
  });
  if (!file) throw new RdpError("usage", `${path} is not a regular file.`, "Name an image file.");
  const { bytes } = await recodePicture(file, "png", path);
  return bytes.length > MAX_IMAGE_BYTES ? tooLarge(path) : bytes;
}

/** An image that is in `format` already keeps its very bytes. `what` names it in an error. */
export async function recodePicture(
  given: Buffer,
  format: ImageFormat,
  what: string,
): Promise<Size & { bytes: Buffer }> {
  const { default: sharp } = await import("sharp");
  try {
    const image = sharp(given, { limitInputPixels: MAX_PIXELS, autoOrient: true });
    const found = await image.metadata();
    if (!FORMATS.includes(found.format)) throw new Error(`it is in the format ${found.format}`);
    const bytes =
      found.format === format ? given : await image.toFormat(format, { compressionLevel: 3 }).toBuffer();
    return { ...found.autoOrient, bytes };
  } catch (error) {
    if (messageOf(error).includes("pixel limit")) tooLarge(what);
    throw new RdpError(
      "usage",
      `${what} cannot be read as an image: ${messageOf(error)}.`,
      "Use PNG, JPEG, WebP, GIF or TIFF.",
    );
  }
}

function tooLarge(what: string): never {
  throw new RdpError(
    "limit_exceeded",
    `${what} is over ${MAX_IMAGE_BYTES} bytes or ${MAX_PIXELS} pixels.`,
    "Scale it down first.",
  );
}
