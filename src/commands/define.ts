import { z } from "zod";
import type { Desktop } from "../desktop/desktop.ts";
import { RdpError } from "../protocol/errors.ts";
import { type Effect, flagName } from "../protocol/manifest.ts";
import {
  type Arguments,
  type Caller,
  DEFAULT_TIMEOUT_MS,
  type Progress,
  type Question,
} from "../protocol/messages.ts";
import type { Admission } from "../session/gate.ts";
import type { SessionRegistry } from "../session/registry.ts";
import type { Session } from "../session/session.ts";
import { sessionId } from "./fields.ts";

export interface Broker {
  readonly version: string;
  /** The private folder of its socket. */
  readonly runtimeFolder: string;
  readonly sessions: SessionRegistry;
  /** Takes no more clients, cancels the other calls, and exits once this one has its reply. */
  stop(except: Call): Promise<void>;
}

/** One request, as its handler sees it. */
export interface Call {
  readonly broker: Broker;
  readonly caller: Caller;
  /** Carries the time-out, and the cancellation when a client asks for it or goes away. */
  readonly signal: AbortSignal;
  /** Starts the time-out. */
  limit(ms: number): void;
  progress(progress: Progress): void;
  emit(event: Record<string, unknown>): void;
  /** Resolves to null if the client has nobody to ask. */
  ask(question: Question): Promise<string | null>;
  /** Sends bytes along with the reply. */
  attach(bytes: Buffer): void;
}

export type InputContext = Admission & { call: Call };

/** What a handler is given, by its effect. The guards of that effect have been applied. */
interface Contexts {
  admin: { call: Call };
  observe: { call: Call; session: Session };
  /** The signal of its call also fires when the agent loses control. */
  change: { call: Call; session: Session };
  input: InputContext;
}

interface Definition<E extends Effect, Input extends z.ZodObject, Output extends z.ZodObject> {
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
  run(context: Contexts[E], args: z.output<Input>): Promise<z.input<Output>> | z.input<Output>;
}

export interface Command
  extends Pick<
    Definition<Effect, z.ZodObject, z.ZodObject>,
    "name" | "summary" | "example" | "effect" | "input" | "output"
  > {
  execute(call: Call, args: Arguments): Promise<Record<string, unknown>>;
}

const DAY_MS = 24 * 60 * 60 * 1000;

const common = z.object({
  session: sessionId,
  observation: z
    .string()
    .optional()
    .meta({ placeholder: "token", description: "The observation of the screenshot that this is based on" }),
  timeout_ms: z
    .int()
    .min(1)
    .max(DAY_MS)
    .optional()
    .meta({ placeholder: "ms", description: `When to give up (default: ${DEFAULT_TIMEOUT_MS})` }),
});

export function defineCommand<E extends Effect, Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Definition<E, Input, Output>,
): Command {
  const { name, summary, example, effect, output } = definition;
  const input = z.strictObject({
    ...(effect !== "admin" && { session: common.shape.session }),
    ...(effect === "input" && { observation: common.shape.observation }),
    ...definition.input.shape,
    timeout_ms: common.shape.timeout_ms,
  });

  async function execute(call: Call, given: Arguments): Promise<z.input<Output>> {
    const parsed = input.safeParse(given);
    if (!parsed.success) throw refusal(name, parsed.error.issues, given);
    const args = parsed.data as z.output<Input> & z.output<typeof common>;
    const run = async (context: Contexts[Effect]): Promise<z.input<Output>> =>
      definition.run(context as Contexts[E], args);
    const timeoutMs = args.timeout_ms ?? (definition.isOpenEnded?.(args) ? undefined : DEFAULT_TIMEOUT_MS);
    if (timeoutMs !== undefined) call.limit(timeoutMs);
    if (effect === "admin") return run({ call });

    const session = call.broker.sessions.get(args.session);
    if (effect === "observe") return run({ call, session });

    const { gate } = session;
    const summary = definition.narrate?.(args) ?? name.replace(/^./, (first) => first.toUpperCase());
    if (effect === "change") {
      const deed = gate.activity.add(summary);
      return gate
        .asAgent(call.signal, (signal) => run({ call: { ...call, signal }, session }))
        .catch((error) => {
          gate.activity.fail(deed, RdpError.from(error).code);
          throw error;
        });
    }
    return gate.input(
      {
        summary,
        token: args.observation,
        signal: call.signal,
        releases: (desktop) => definition.releases?.(desktop, args) ?? false,
      },
      (admission) => run({ ...admission, call }),
    );
  }

  // The gate says what became of the input that it saw, and nothing else can have been sent.
  const unsent = (cause: unknown): never => {
    const error = RdpError.from(cause);
    throw effect === "input" ? error.with({ dispatched: error.details.dispatched ?? false }) : error;
  };
  return {
    name,
    summary,
    example,
    effect,
    input,
    output,
    execute: (call, args) => execute(call, args).catch(unsent),
  };
}

function refusal(command: string, issues: z.core.$ZodIssue[], given: Arguments): RdpError {
  const sentences = issues.slice(0, 5).map((issue) => {
    if (issue.code === "unrecognized_keys")
      return `\`${command}\` has no ${issue.keys.map(flagName).join(" or ")}.`;
    const [field, ...inside] = issue.path.map(String);
    const flag = flagName(field ?? "");
    if (given[field ?? ""] === undefined) return `${flag} is required.`;
    const message =
      issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
    return `${flag}${inside.map((step) => `[${step}]`).join("")}: ${message.replace(/^Invalid (input|option): /, "")}.`;
  });
  const isLimit = issues.some(
    (issue) =>
      (issue.code === "custom" && issue.params?.limit) ||
      (issue.code === "too_big" && issue.origin !== "number" && issue.origin !== "int"),
  );
  return new RdpError(
    isLimit ? "limit_exceeded" : "usage",
    sentences.join(" "),
    `See \`rdp-cli ${command} --help\`.`,
  );
}
