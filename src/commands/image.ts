import * as z from "zod";
import { callerPath } from "../protocol/caller-paths.ts";
import { RdpError } from "../protocol/errors.ts";
import { encodeView, type ImageFormat } from "../screen/encode.ts";
import { checkImagePath, writeImage } from "../screen/image-file.ts";
import { scaleOf } from "../screen/view.ts";
import type { Observation } from "../session/observations.ts";
import type { Session } from "../session/session.ts";
import type { Call } from "./call.ts";
import { box } from "./fields.ts";

/** What every reply that shows the screen has. */
export const imageFields = z.object({
  path: z.string().nullable(),
  format: z.enum(["png", "jpeg"]),
  width: z.int(),
  height: z.int(),
  observation: z.string().describe("Good for one input, whose coordinates are in this image's pixels"),
  region: box.describe("What the image shows, in screen pixels"),
  scale: z.number().describe("Image pixels for each screen pixel"),
});

export interface ImageWish {
  out?: string;
  format?: ImageFormat;
  inline?: boolean;
  /** An image of the view's size, to draw on top. */
  overlay?: Buffer;
}

export function formatFor(out: string | undefined): ImageFormat {
  if (/\.(gif|webp|bmp|tiff?|avif|svg|pdf)$/i.test(out ?? "")) {
    throw new RdpError("usage", `${out} names a format that rdp-cli does not write.`, "Use .png or .jpg.");
  }
  return /\.jpe?g$/i.test(out ?? "") ? "jpeg" : "png";
}

/** Refuses an --out that is bound to fail, before input is sent or time is spent waiting. */
export async function checkOut({ caller }: Call, out: string): Promise<void> {
  formatFor(out);
  await checkImagePath(callerPath(caller, out));
}

/** Encodes an observation and hands it to the caller: in the file named, with the reply, or in a temporary file. */
export async function showImage(
  call: Call,
  session: Session,
  { token, view, scene }: Observation,
  { out, format = formatFor(out), inline, overlay }: ImageWish,
): Promise<z.input<typeof imageFields>> {
  const image = await encodeView(scene.frame, view, format, overlay);
  let path = out ? callerPath(call.caller, out) : null;
  if (inline) call.attach(image);
  else path ??= await session.images.reserve(`${token}.${format}`);
  if (path) await writeImage(path, image, call.caller.umask);
  return {
    path,
    format,
    width: view.width,
    height: view.height,
    observation: token,
    region: view.region,
    scale: scaleOf(view),
  };
}
