import * as z from "zod";
import type { AppWindow, Desktop, Windows } from "../desktop/desktop.ts";
import { RdpError } from "../protocol/errors.ts";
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
