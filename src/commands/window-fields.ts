import * as z from "zod";
import type { AppWindow, Desktop, Windows } from "../desktop/desktop.ts";
import type { Box } from "../desktop/geometry.ts";
import { RdpError } from "../protocol/errors.ts";
import { scaleOf, toScreen, type View } from "../screen/view.ts";
import { box } from "./fields.ts";

export const windowFields = z.object({
  id: z.int(),
  title: z.string(),
  class: z.string(),
  kind: z.enum(["main", "dialog", "splash"]),
  box: box.describe("In screen pixels, without a window manager's frame"),
  visible: z.boolean().describe("False if it is minimized or on another workspace"),
  pid: z.int().nullable(),
});

export function describeWindow({
  id,
  title,
  className,
  kind,
  box,
  isVisible,
  pid,
}: AppWindow): z.input<typeof windowFields> {
  return { id, title, class: className, kind, box, visible: isVisible, pid: pid ?? null };
}

export function windowsOf({ windows }: Desktop): Windows {
  if (windows) return windows;
  throw new RdpError("unsupported", "This desktop tells nothing of its windows.", "Go by screenshots.");
}

export const MAX_WINDOW_SIDE = 16_384;

/** The parts of a window's place that are given in an image's pixels, in the screen's. */
export function placeOnScreen(view: View, { x, y, width, height }: Partial<Box>): Partial<Box> {
  const corner = toScreen(view, { x: x ?? 0, y: y ?? 0 });
  const scaled = (length: number | undefined): number | undefined =>
    length && Math.min(MAX_WINDOW_SIDE, Math.max(1, Math.round(length / scaleOf(view))));
  return {
    x: x === undefined ? x : corner.x,
    y: y === undefined ? y : corner.y,
    width: scaled(width),
    height: scaled(height),
  };
}
