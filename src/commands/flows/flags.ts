import * as z from "zod";
import { shortName, word } from "../fields.ts";

/** Not a `localPath`, since it may also be in a pack. `locateFlow` holds it to an agent's limits. */
export const flowPath = word.min(1).max(4096).meta({ placeholder: "path", positional: true });

/** Each call of a pinned agent names its session. */
export const pin = {
  session: shortName.optional().meta({ cli: false, unlisted: true, description: "Not needed" }),
};

export const runFlags = z.object({
  run: z
    .string()
    .regex(/^r_\w{1,30}$/, "expected a run's id, such as r_8c3k2m9q")
    .meta({ placeholder: "id", description: "The run" }),
  ...pin,
});
