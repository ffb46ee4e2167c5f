import * as z from "zod";
import type { Effect } from "../../protocol/manifest.ts";
import { type Arguments, MAX_TIMEOUT_MS } from "../../protocol/messages.ts";

export const FLOW_VERSION = 1;

export type Path = readonly PropertyKey[];

/** A command that can be a step, as far as a flow needs to know it. */
export interface Verb {
  /** Its arguments. */
  schema: z.ZodObject;
  effect: Effect;
  /** Those of its reply. */
  fields: string[];
  /** What is wrong with arguments that fit the schema. Some may still be templates. */
  objections(args: Arguments): { path: Path; message: string }[];
}

/** By tool name. */
export type Vocabulary = ReadonlyMap<string, Verb>;

const variableName = z
  .string()
  .regex(/^[A-Za-z]\w{0,63}$/, "expected a name of up to 64 letters, digits and _");

const steps = z.array(z.unknown()).meta({ steps: true });
const scalar = z.union([z.string(), z.number(), z.boolean()], "expected a text, a number, true or false");
const values = z.record(variableName, z.unknown());

export const param = z.strictObject({
  type: z.enum(["string", "integer", "number", "boolean", "list", "path", "secret"]),
  description: z.string().max(1000).optional(),
  default: z.unknown().optional().describe("Without one, the parameter is required"),
  choices: z.array(scalar).min(1).optional().describe("The only values that it may have"),
});

export type Param = z.output<typeof param>;

const handler = z.strictObject({
  title: z.string().min(1).optional().describe("Part of the dialog's title, in any letter case"),
  text: z.string().min(1).optional().describe("Part of its text, in any letter case"),
  steps,
});

export const head = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(FLOW_VERSION),
  name: z.string().regex(/^[A-Za-z0-9][\w-]{0,57}$/, "expected up to 58 letters, digits, - and _"),
  description: z.string().max(2000).optional(),
  params: z.record(variableName, param).optional(),
  step_timeout_ms: z.int().min(1).max(MAX_TIMEOUT_MS).optional().describe("For steps without a timeout_ms"),
  dialogs: z.array(handler).optional().describe("What to do about dialogs that may come at any step"),
  steps: steps.min(1).meta({ steps: true }),
  outputs: values.optional().describe("What the run, or a `call`, gives back"),
});

const save = variableName.optional().describe("Keep the result under this name");

/** What any command takes as a step, besides its arguments. */
export const stepOptions = z.strictObject({
  save,
  commit: z.boolean().optional().describe("Once this may have been sent, its row is never entered again"),
  retry: z.int().min(1).max(100).optional().describe("Try so many more times, while nothing has been sent"),
});

export const comparison = z.strictObject({
  value: z.unknown().describe("What to test. Alone, it must not be empty, false, no, off or 0"),
  equals: scalar.optional(),
  not_equals: scalar.optional(),
  contains: scalar.optional(),
  at_least: z.number().optional(),
  at_most: z.number().optional(),
});

/** The steps that are not commands. `assert` and `if` also have a comparison, or the arguments of `wait`. */
export const CONSTRUCTS = {
  assert: z.strictObject({ message: z.string().optional().describe("What to say if it does not hold") }),
  if: z.strictObject({
    wait_ms: z
      .int()
      .min(0)
      .max(MAX_TIMEOUT_MS)
      .optional()
      .describe("How long a condition gets (default: 1000)"),
    // biome-ignore lint/suspicious/noThenProperty: it is the format's own word, and never a function.
    then: steps.optional(),
    else: steps.optional(),
  }),
  foreach: z.strictObject({
    list: z.array(z.unknown()).optional(),
    csv: z.string().min(1).optional().describe("A local file with a header row"),
    encoding: z.string().optional().describe("Of a CSV that is not Unicode, such as windows-1252"),
    as: variableName.optional().describe("The name of each row (default: row)"),
    key: z.string().min(1).optional().describe("What tells rows apart in the ledger, as {{ row.number }}"),
    ledger: z.string().min(1).optional().describe("The ledger's name (default: the flow's)"),
    steps: steps.min(1).meta({ steps: true }),
    recover: steps.optional().describe("Run these after a row has failed, and go on with the next"),
    results: values.optional().describe("More columns for `flow export`"),
  }),
  call: z.strictObject({
    flow: z.string().min(1).describe("Its path from this file"),
    with: values.optional().describe("Its parameters"),
    save,
  }),
  fail: z.strictObject({
    message: z.string().min(1),
    rejected: z.boolean().optional().describe("The app has refused the row, so it is failed, not uncertain"),
  }),
};

interface Written {
  do: string;
  line: number;
  /** With their templates. */
  args: Arguments;
}

export interface CommandStep extends Written, z.output<typeof stepOptions> {
  kind: "command";
}

export interface ForeachStep extends Written {
  kind: "foreach";
  as: string;
  key?: string;
  steps: Step[];
  recover?: Step[];
  results?: Arguments;
}

export type Step =
  | CommandStep
  | ForeachStep
  | (Written & { kind: "assert"; message?: string })
  | (Written & { kind: "if"; waitMs?: number; whenTrue: Step[]; whenFalse: Step[] })
  | (Written & { kind: "call"; flow: Flow; save?: string })
  | (Written & { kind: "fail" });

export interface Handler {
  title?: string;
  text?: string;
  steps: Step[];
}

/** A flow in which nothing wrong was found. */
export interface Flow {
  file: string;
  name: string;
  description?: string;
  params: Record<string, Param>;
  stepTimeoutMs?: number;
  dialogs: Handler[];
  steps: Step[];
  outputs: Arguments;
}

/** These steps and those inside them, in the order written. */
export function flatten(steps: Step[]): Step[] {
  return steps.flatMap((step) => {
    if (step.kind === "if") return [step, ...flatten(step.whenTrue), ...flatten(step.whenFalse)];
    return step.kind === "foreach" ? [step, ...flatten(step.steps), ...flatten(step.recover ?? [])] : [step];
  });
}
