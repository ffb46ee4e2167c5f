import { posix } from "node:path";
import * as z from "zod";
import { MAX_PATTERN_LENGTH } from "../host/name-pattern.ts";
import { SOURCES } from "../perception/element.ts";
import { RdpError } from "../protocol/errors.ts";
import { flagName } from "../protocol/manifest.ts";
import { controlOutcome } from "./control-outcome.ts";
import { region, rootPath, shortName, token, word } from "./fields.ts";
import { selectorFlags, selectorIn } from "./selector-flags.ts";
import { windowFields } from "./window-fields.ts";

/** The flags that each condition takes. */
const FLAGS = {
  changed: ["since", "region"],
  stable: ["region", "quiet_ms"],
  window: ["title", "class", "id", "absent", "since"],
  text: ["text", "region", "source", "absent"],
  element: ["name", "role", "window", "within", "row", "column", "nth", "image", "source", "absent"],
  exit: ["id"],
  file: ["path", "pattern", "absent", "since", "quiet_ms"],
  transfer: ["transfer_id"],
  control: [],
} as const satisfies Record<string, (keyof typeof details)[]>;

export type ConditionName = keyof typeof FLAGS;

const MAX_QUIET_MS = 60_000;
const MAX_CONDITIONS = 16;

export const quietMs = z
  .int()
  .min(0)
  .max(MAX_QUIET_MS)
  .optional()
  .meta({ placeholder: "ms", unlisted: true });

const details = {
  text: z
    .string()
    .trim()
    .min(1)
    .max(500)
    .optional()
    .describe("text: whole words of one line, in any letter case"),
  ...selectorFlags.shape,
  title: z
    .string()
    .min(1)
    .max(1000)
    .optional()
    .meta({ placeholder: "text", description: "window: part of its title, in any letter case" }),
  class: z
    .string()
    .min(1)
    .max(1000)
    .optional()
    .meta({ placeholder: "name", description: "window: its class, in any letter case" }),
  id: z.int().optional().describe("window: its id. exit: an app's id (default: the session's own app)"),
  path: rootPath.optional().describe("file: a path in the file root, whose last part may be a pattern"),
  pattern: word
    .min(1)
    .max(MAX_PATTERN_LENGTH)
    .optional()
    .meta({ placeholder: "glob", description: "file: a name with * ? or [a-z], in the folder --path" }),
  transfer_id: shortName.optional().meta({
    placeholder: "id",
    description: "transfer: which one (default: all that are under way, or have failed unreported)",
  }),
  region: region.optional().describe("changed, stable, text: only this part, in screen pixels"),
  quiet_ms: quietMs.describe("stable, file: how long nothing may change (default: 300 and 500)"),
  absent: z.boolean().optional().describe("Wait until there is no such window, text, element or file"),
  since: token.optional().describe("changed, window, file: count only what came after this observation"),
};

export const conditionFields = z.strictObject({
  condition: z.enum(Object.keys(FLAGS) as [ConditionName]).describe("What to wait for"),
  ...details,
});

export const conditionList = z.array(conditionFields).min(1).max(MAX_CONDITIONS);

export type Condition = z.output<typeof conditionFields>;

/** What a wait replies. Beyond the first three fields, each condition fills in its own. */
export const matchFields = z.object({
  matched: z.string().describe("The condition that came true"),
  index: z.int().describe("Its place in the list, from 0"),
  elapsed_ms: z.int(),
  window: windowFields.optional(),
  found: z
    .object({ text: z.string(), role: z.string().optional(), source: z.enum(SOURCES) })
    .optional()
    .describe("The line that has the text, or the element's name"),
  exit_status: z.int().nullable().optional(),
  file: z
    .object({ path: z.string(), size: z.int() })
    .optional()
    .describe("Its path is relative to the file root"),
  transfer_ids: z.array(z.string()).optional(),
  ...controlOutcome.partial().shape,
});

export type Findings = Omit<z.input<typeof matchFields>, "matched" | "index" | "elapsed_ms">;

/** Refuses a condition that makes no sense in any session. */
export function checkFlags(condition: Condition): void {
  const { condition: name, text, absent, title, id } = condition;
  const refuse = (fault: string, hint: string): never => {
    throw new RdpError("usage", `The condition \`${name}\` ${fault}.`, hint);
  };
  // A flag that it would ignore is a sign that it does not do what the caller thinks.
  const allowed: readonly string[] = FLAGS[name];
  const stray = Object.keys(details).find(
    (flag) => condition[flag as keyof Condition] !== undefined && !allowed.includes(flag),
  );
  if (stray) {
    const hint = allowed.length > 0 ? `It takes ${allowed.map(flagName).join(", ")}.` : "Leave it out.";
    refuse(`takes no ${flagName(stray)}`, hint);
  }
  if (name === "window" && absent && (title ?? condition.class ?? id) === undefined)
    refuse("with --absent needs a window to be named", "Give --title, --class or --id.");
  if (name === "text" && !text) refuse("needs a text to look for", "Give --text.");
  if (name === "element" && !selectorIn(condition))
    refuse("needs something to look for", "Give --name, --role or --image.");
  if (name === "file" && !/^[^/]+$/.test(globOf(condition)))
    refuse("needs a name to look for", "Give --path out/*.pdf, or --path out --pattern '*.pdf'.");
}

/** What the name of an awaited file must match. */
export function globOf({ path = "", pattern }: Pick<Condition, "path" | "pattern">): string {
  return pattern ?? posix.basename(path);
}

/** A --since for a whole list goes to those of its conditions that take one and have none. */
export function withSince(condition: Condition, since: string | undefined): Condition {
  const allowed: readonly string[] = FLAGS[condition.condition];
  return allowed.includes("since") ? { since, ...condition } : condition;
}
