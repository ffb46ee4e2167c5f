import { join } from "node:path";
import { readPng } from "./pixels.ts";

/** A job for the OCR worker: gedit's title bar, which says "Save". */
export async function titleBarJob() {
  const screen = await readPng(join(import.meta.dirname, "../../docs/images/gedit.png"));
  const height = 64;
  const rgb = screen.rgb.subarray(0, screen.width * 3 * height);
  return { ...screen, rgb, height, top: 0, bottom: height, known: [] };
}
