import * as z from "zod";
import { ROLES } from "../perception/accessibility/roles.ts";
import type { Selector } from "../perception/selector.ts";
import { localPath, shortName } from "./fields.ts";
import { forbid } from "./flag-rules.ts";

export const words = z.string().min(1).max(1000).meta({ placeholder: "text" });

export const ref = z
  .string()
  .regex(/^e\d{1,12}$/, "expected a ref such as e7")
  .meta({ placeholder: "ref" });

const narrowing = (description: string) =>
  words.optional().meta({ placeholder: "text", unlisted: true, description });
const line = (description: string) =>
  z
    .preprocess((given) => (typeof given === "number" ? String(given) : given), words)
    .optional()
    .meta({
      type: "string",
      placeholder: "text",
      unlisted: true,
      description,
    });

/** An `ambiguous` reply names the unlisted ones when they are needed. */
export const selectorFlags = z.object({
  name: words.optional().describe("A control's name"),
  role: shortName
    .toLowerCase()
    .refine((role) => ROLES.includes(role), `expected one of ${ROLES.join(", ")}`)
    .optional()
    .meta({ placeholder: "role", description: "Its role, such as button" }),
  window: narrowing("Only in the window with this in its title"),
  within: narrowing("Only in the group, table or row of this name"),
  row: line("Only in this row of a table: its number, or the text of one of its cells"),
  column: line("Only in this column: its number, or its header"),
  nth: z
    .int()
    .min(1)
    .optional()
    .meta({ unlisted: true, description: "Which of several, from 1, in reading order" }),
  image: localPath
    .optional()
    .meta({ unlisted: true, description: "In place of a name: a picture of it, at the screen's scale" }),
  source: z
    .enum(["accessibility", "ocr"])
    .optional()
    .meta({ unlisted: true, description: "Look only in the accessibility tree, or only at the pixels" }),
});

/** Undefined if none of its flags is given. */
export function selectorIn(flags: Selector): Selector | undefined {
  const { name, role, text, window, within, row, column, nth, image, source } = flags;
  if (image !== undefined) forbid({ ...flags }, { name, role, text, row, column, source }, "--image");
  const given = Object.entries({ name, role, text, window, within, row, column, nth, image, source }).filter(
    ([, value]) => value !== undefined,
  );
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}
