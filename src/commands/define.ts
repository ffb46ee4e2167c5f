import * as z from "zod";
import type { Desktop } from "../desktop/desktop.ts";
import { RdpError } from "../protocol/errors.ts";
import { type Effect, toolName } from "../protocol/manifest.ts";
import { type Arguments, DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from "../protocol/messages.ts";
import { admit, type Exposure } from "./agent-limits.ts";
import type { Call } from "./call.ts";
import { sessionId, shortName } from "./fields.ts";
import type { Take } from "./flows/record/agent.ts";
import { liveIn, recording } from "./flows/record/live.ts";
import { type Contexts, guarded, type Kind } from "./guards.ts";
import { outcomeFields, outcomeFlags, verifyOutcome } from "./outcome.ts";
import { Oversight } from "./oversight/oversight.ts";
import { keepingSecrets } from "./typed-secrets.ts";

interface Definition<E extends Kind, Input extends z.ZodObject, Output extends z.ZodObject> extends Exposure {
  /** The words of the command line. */
  name: string;
  summary: string;
  example: string;
  effect: E;
  input: Input;
  output: Output;
  /** Whether it waits for something that takes as long as it takes, and so has no time-out by default. */
  isOpenEnded?(args: z.output<Input>): boolean;
  /** For input: whether it only ends a hold, so that a stale observation must not stop it. */
  releases?(desktop: Desktop, args: z.output<Input>): boolean;
  /** For input and changes: what a person who watches is told, if not the name. It must hold no typed text. */
  narrate?(args: z.output<Input>): string;
  /** Refuses what the schema cannot, without a look at the session, so that a batch can do so before its first step. */
  verify?(args: z.output<Input>): unknown;
  run(context: Contexts[E], args: z.output<Input>): Promise<z.input<Output>> | z.input<Output>;
}

export interface Command
  extends Pick<
    Definition<Effect, z.ZodObject, z.ZodObject>,
    "name" | "summary" | "example" | "effect" | "input" | "output" | keyof Exposure
  > {
  /** Throws if parsed arguments do not go together. */
  verify(args: Arguments): void;
  /** Throws if `execute` would refuse these arguments, whatever is on the screen. */
  validate(call: Call, args: Arguments): Promise<void>;
  execute(call: Call, args: Arguments): Promise<Record<string, unknown>>;
}

const common = z.object({
  session: sessionId,
  observation: shortName
    .optional()
    .meta({ placeholder: "token", description: "The observation of the screenshot that this is based on" }),
  allow_changed: z
    .boolean()
    .default(false)
    .meta({ unlisted: true, description: "Act even if the pixels have changed since that screenshot" }),
  timeout_ms: z
    .int()
    .min(1)
    .max(MAX_TIMEOUT_MS)
    .optional()
    .meta({ placeholder: "ms", description: `When to give up (default: ${DEFAULT_TIMEOUT_MS})` }),
});

function openEndedTimeout(isAlways: boolean): typeof common.shape.timeout_ms {
  const byDefault = isAlways ? "never" : `${DEFAULT_TIMEOUT_MS}, or never with --wait`;
  return common.shape.timeout_ms.meta({
    placeholder: "ms",
    description: `When to give up (default: ${byDefault})`,
  });
}

export function defineCommand<E extends Kind, Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Definition<E, Input, Output>,
): Command {
  const { name, summary, example, toolGroup, safeFlags, harm } = definition;
  const effect = (definition.effect === "steps" ? "input" : definition.effect) as Effect;
  const output =
    effect === "input" ? z.object({ ...outcomeFields.shape, ...definition.output.shape }) : definition.output;
  const input = z.strictObject({
    ...(effect !== "admin" && { session: common.shape.session }),
    ...(effect === "input" && { observation: common.shape.observation }),
    ...definition.input.shape,
    ...(effect === "input" && { allow_changed: common.shape.allow_changed, ...outcomeFlags.shape }),
    timeout_ms: definition.isOpenEnded
      ? openEndedTimeout(definition.isOpenEnded({} as z.output<Input>))
      : common.shape.timeout_ms,
  });

  const declared = { name, summary, example, effect, toolGroup, safeFlags, harm, input, output };

  const tool = toolName(name);

  type Args = z.output<Input> & z.output<typeof common> & z.output<typeof outcomeFlags>;

  function verify(args: Arguments): void {
    definition.verify?.(args as Args);
    if (effect === "input") verifyOutcome(args);
  }

  async function parse(call: Call, given: Arguments): Promise<Args> {
    const args = (await admit(declared, call, given)) as Args;
    verify(args);
    return args;
  }

  async function validate(call: Call, given: Arguments): Promise<void> {
    const args = await parse(call, given);
    if (effect !== "admin") new Oversight(call, call.broker.sessions.get(args.session), tool, args).permit();
  }

  async function execute(call: Call, given: Arguments): Promise<z.input<Output>> {
    const args = await parse(call, given);
    const timeoutMs = args.timeout_ms ?? (definition.isOpenEnded?.(args) ? undefined : DEFAULT_TIMEOUT_MS);
    if (timeoutMs !== undefined) call.limit(timeoutMs);
    const { sessions } = call.broker;
    if (effect === "admin") {
      const session = harm !== "changes_nothing" && sessions.find(args.session);
      if (session) new Oversight(call, session, tool, args).mention();
      // A viewer that is opened now must show a recording that has outlived a broker.
      if (session) await liveIn(call, session);
      return definition.run({ call } as Contexts[E], args);
    }
    const session = sessions.get(args.session);
    const oversight = new Oversight(call, session, tool, args);
    const run = (take?: Take): Promise<z.input<Output>> =>
      guarded(call, session, {
        name,
        kind: definition.effect,
        args,
        oversight,
        take,
        narrate: () => definition.narrate?.(args),
        releases: (desktop) => definition.releases?.(desktop, args) ?? false,
        run: async (context) => definition.run(context as Contexts[E], args),
      });
    const work = recording(call, session, declared, given, run);
    return oversight.follow(work.catch((error) => Promise.reject(session.explain(error))));
  }

  // The gate says what became of the input that it saw, and nothing else can have been sent.
  const unsent = (cause: unknown): never => {
    const error = RdpError.from(cause);
    throw effect === "input" ? error.with({ dispatched: error.details.dispatched ?? false }) : error;
  };
  return {
    ...declared,
    verify,
    validate,
    execute: (call, args) => keepingSecrets(call, args.session, execute(call, args).catch(unsent)),
  };
}
