import * as z from "zod";
import type { Box } from "../desktop/geometry.ts";
import { MAX_TEXT_BYTES } from "../protocol/messages.ts";

declare module "zod" {
  /** What the clients need to know of a field besides its type. */
  interface GlobalMeta {
    /** What stands for the value in help. */
    placeholder?: string;
    /** Whether the CLI can read the value from standard input. A secret comes `only` from there. */
    stdin?: boolean | "only";
    /** False for a field that makes no sense on a command line. */
    cli?: boolean;
    /** For a list of strings: whether the CLI takes one flag for each, in place of JSON. */
    repeatable?: boolean;
    /** Whether the CLI also takes the value with no flag before it. */
    positional?: boolean;
    /** Which machine a path is on. `hostPath`, `localPath` and `outPath` set it. */
    place?: "host" | "local";
    /** True for a flag that no agent may give over MCP. */
    operator?: boolean;
    /** True for a flag that an MCP tool takes but does not list, since its schema is paid for on every turn. */
    unlisted?: boolean;
  }
}

/** The most that Linux takes as one argument or variable. */
const MAX_WORD_LENGTH = 128 * 1024 - 1;

/** Text that becomes an argument or a variable on the host. */
export const word = z
  .string()
  .max(MAX_WORD_LENGTH)
  .refine((text) => !text.includes("\0") && text.isWellFormed(), "must be valid Unicode without NUL");

const path = word.min(1).max(4096).meta({ placeholder: "path" });

export const hostPath = path.meta({ place: "host" });

let mapLocalPath: ((given: string) => string) | undefined;

/** A path on this machine. Wherever it is in a command's input, an agent's is held to its local root. */
export const localPath = path.overwrite((given) => mapLocalPath?.(given) ?? given).meta({ place: "local" });

/** Passes every `localPath` that `parse` comes to, however deep, through `map`. */
export function mappingLocalPaths<T>(map: (given: string) => string, parse: () => T): T {
  mapLocalPath = map;
  try {
    return parse();
  } finally {
    mapLocalPath = undefined;
  }
}

/** Where to save an image. Over MCP it comes with the reply, so that looking writes nothing. */
export const outPath = localPath.meta({ operator: true });

export const inline = z
  .boolean()
  .default(false)
  .meta({ cli: false, description: "Send the image with the reply, in place of a temporary file" });

export const rootPath = hostPath.describe("A path in the file root");

export const overwrite = z
  .boolean()
  .default(false)
  .describe("Replace a file, or merge into a folder, of that name");

/** What rdp-cli has handed out, or a word from a short list. */
export const shortName = z.string().max(100);

export const sessionId = shortName.meta({
  placeholder: "id",
  description: "The session; RDPCLI_SESSION by default",
});

export const text = z
  .string()
  .refine((value) => Buffer.byteLength(value) <= MAX_TEXT_BYTES, {
    message: `is over ${MAX_TEXT_BYTES} bytes`,
    params: { limit: true },
  })
  .refine((value) => value.isWellFormed(), "must be valid Unicode")
  .meta({ placeholder: "text", stdin: true, maxLength: MAX_TEXT_BYTES });

export const box = z.object({ x: z.int(), y: z.int(), width: z.int(), height: z.int() });

export const dispatched = z.object({ dispatched: z.literal(true).describe("The input reached the desktop") });

export const region = shortName
  .regex(
    /^ *\d+ *, *\d+ *(, *0*[1-9]\d* *){2}$/,
    "expected X,Y,WIDTH,HEIGHT, with a width and height above 0",
  )
  .transform((given): Box => {
    const [x = 0, y = 0, width = 0, height = 0] = given.split(",").map(Number);
    return { x, y, width, height };
  })
  .meta({ placeholder: "X,Y,W,H" });

export const displayName = z
  .string()
  .regex(
    /^(unix)?:\d{1,5}(\.\d{1,2})?$/,
    "is not the name of a display on the host itself, such as :0 or :1.0",
  )
  .meta({ placeholder: ":N" });

/** The parts of a `displayName`. */
export function displayOf(name: string): { number: number; screen: number } {
  const [number = 0, screen = 0] = name.replace(/.*:/, "").split(".").map(Number);
  return { number, screen };
}

export const token = shortName.meta({ placeholder: "token" });

/** An object whose names the caller chooses. */
export function dictionary<Value extends z.ZodType>(
  name: z.ZodString,
  value: Value,
  most: number,
): z.ZodRecord<z.ZodString, Value> {
  return z
    .record(name, value)
    .refine((record) => Object.keys(record).length <= most, {
      message: `has over ${most} entries`,
      params: { limit: true },
    })
    .meta({ maxProperties: most });
}
