import { RdpError } from "./errors.ts";
import { type Arguments, MAX_TEXT_BYTES } from "./messages.ts";

const MAX_VALUES = 200_000;
const MAX_DEPTH = 40;
/** The longest text, and room for the rest. JSON takes up to six bytes for a character. */
const MAX_CHARACTERS = MAX_TEXT_BYTES + 2 * 1024 * 1024;
export const MAX_REQUEST_BYTES = 8 * MAX_TEXT_BYTES;

/**
 * Bounds a command's arguments as a whole, which its schema cannot: that has lists of texts, and free-form parts.
 * Clients check this before they send, so that the broker is spared parsing what it would refuse.
 */
export function checkRequestSize(args: Arguments): void {
  let [values, characters] = [0, 0];
  const measure = (value: unknown, depth: number): void => {
    if (++values > MAX_VALUES) refuse(`hold over ${MAX_VALUES} values`);
    if (depth > MAX_DEPTH) refuse(`are nested over ${MAX_DEPTH} deep`);
    if (typeof value === "string") characters += value.length;
    else if (Array.isArray(value)) for (const item of value) measure(item, depth + 1);
    else if (typeof value === "object" && value !== null) {
      for (const [name, inner] of Object.entries(value)) {
        characters += name.length;
        measure(inner, depth + 1);
      }
    }
    if (characters > MAX_CHARACTERS) refuse(`hold over ${MAX_CHARACTERS} characters`);
  };
  measure(args, 0);
}

function refuse(excess: string): never {
  throw new RdpError("limit_exceeded", `The arguments ${excess}.`, "Send less at once.");
}
