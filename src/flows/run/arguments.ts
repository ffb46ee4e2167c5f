import { dirname, resolve } from "node:path";
import { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import { fillArguments } from "../format/fit.ts";
import { CONSTRUCTS, comparison, type Flow, type Step, type Verb, type Vocabulary } from "../format/flow.ts";
import { asText, lookUp, referencesIn, type Scope, Secret, soleReference } from "../format/template.ts";
import type { Context } from "./context.ts";

/** A step's arguments, with values in place of their templates. */
export function argumentsOf(
  { kind, do: name, args }: Step,
  { scope, flow }: Context,
  vocabulary: Vocabulary,
): Arguments {
  if (kind === "fail") return fillArguments(CONSTRUCTS.fail, args, scope);
  if (kind !== "command" && "value" in args) return fillArguments(comparison, args, scope);
  if (name === "type" || args.method === "keys") checkTypable(args.text, scope, flow);
  const { schema } = vocabulary.get(kind === "command" ? name : "wait") as Verb;
  const filled = fillArguments(schema, withSecretNamed(args, scope), scope);
  // A picture to look for is a part of the flow.
  for (const holder of [filled, filled.until, filled.any].flat() as (Arguments | undefined)[])
    if (typeof holder?.image === "string") holder.image = resolve(dirname(flow.file), holder.image);
  return filled;
}

/** Whoever filled in a cell did not mean to press Tab or Enter, which would put the rest elsewhere or send the form. */
function checkTypable(text: unknown, scope: Scope, { params }: Flow): void {
  const found = referencesIn(text).find(
    (each) => !Object.hasOwn(params, each.root) && /[\t\r\n]/.test(asText(lookUp(each, scope))),
  );
  if (!found) return;
  throw new RdpError(
    "flow_invalid",
    `{{ ${found.text} }} has a tab or a line end, which would be typed as a key.`,
    "Take it out, or enter the text with `set_value` or `linux_text`.",
  );
}

/** `type` fetches a secret by its name, and sees to it that no reply or log shows it. */
function withSecretNamed(args: Arguments, scope: Scope): Arguments {
  const { text, ...rest } = args;
  const reference = soleReference(text);
  const value = reference && lookUp(reference, scope);
  return value instanceof Secret ? { ...rest, secret: value.name } : args;
}
