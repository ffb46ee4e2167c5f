import * as z from "zod";
import {
  BUTTONS,
  HOLDABLE,
  MAX_NOTE_LENGTH,
  MAX_TYPED_LENGTH,
  MAX_WHEEL_STEPS,
  type PageMessage,
} from "./wire/messages.ts";

const coordinate = z.int().min(0).max(0x7fff);
const at = z.object({ x: coordinate, y: coordinate });
const keys = z.array(z.enum(HOLDABLE)).max(HOLDABLE.length);
const steps = z.int().min(-MAX_WHEEL_STEPS).max(MAX_WHEEL_STEPS);

const pageMessage: z.ZodType<PageMessage> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("pointer"), keys, at, buttons: z.array(z.enum(BUTTONS)).max(BUTTONS.length) }),
  z.object({ type: z.literal("wheel"), keys, at, dx: steps, dy: steps }),
  z.object({ type: z.literal("keys"), keys, chord: z.string().min(1).max(64).optional() }),
  z.object({ type: z.literal("text"), text: z.string().min(1).max(MAX_TYPED_LENGTH) }),
  z.object({ type: z.literal("paste"), text: z.string().min(1) }),
  z.object({ type: z.enum(["release", "copy", "take_over", "pause", "resume", "drawn", "beat"]) }),
  z.object({ type: z.enum(["hand_back", "decline"]), note: z.string().max(MAX_NOTE_LENGTH) }),
  z.object({ type: z.enum(["approve", "refuse"]), id: z.string().max(20) }),
  z.object({ type: z.enum(["private", "record", "visible"]), on: z.boolean() }),
]);

/** Undefined for anything that our page would not send. */
export function parsePageMessage(text: string): PageMessage | undefined {
  try {
    return pageMessage.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
