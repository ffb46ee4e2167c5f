import type { CallOptions as BrokerOptions } from "../protocol/client.ts";
import { RdpError } from "../protocol/errors.ts";
import type { Arguments } from "../protocol/messages.ts";
import type { StandingClient } from "../protocol/standing-client.ts";
import { Wording } from "../protocol/wording.ts";
import { TABLE, VERBATIM } from "./commands.generated.ts";
import { camelCase, respelt, snakeCase } from "./names.ts";
import type { Box, TableEntry } from "./types.ts";

const wording = new Wording(
  TABLE.map(({ name }) => name),
  TABLE.flatMap(({ flags }) => flags),
  camelCase,
);
const verbatim = new Set([...VERBATIM, ...VERBATIM.map(camelCase)]);
const isVerbatim = (key: string): boolean => verbatim.has(key);

export const fromBroker = <T = Arguments>(data: object): T => respelt(data, camelCase, isVerbatim) as T;

export function entryOf(name: string): TableEntry {
  return TABLE.find((entry) => entry.name === name) as TableEntry;
}

/** The errors that the broker did not give, since it went away. */
export const brokerLosses = new WeakSet<RdpError>();

/** For callers without types: `view.type("text")` would be spread into an argument for each letter. */
export function argumentsOf({ method, effect }: TableEntry, given: unknown = {}): object {
  if (typeof given === "object" && !Array.isArray(given)) return given ?? {};
  throw new RdpError(
    "usage",
    `\`${method}\` takes an object of named arguments.`,
    'Write them as in `type({ text: "Hello" })`.',
    effect === "input" ? { dispatched: false } : {},
  );
}

/** Runs a command with camelCase arguments, and gives its reply's data with any image, or throws its error. */
export async function run(
  client: StandingClient,
  entry: TableEntry,
  given: object,
  { signal, onProgress, onPrompt, onEvent }: BrokerOptions = {},
): Promise<Arguments> {
  const args = regionsAsText(respelt(argumentsOf(entry, given), snakeCase, isVerbatim) as Arguments);
  if (entry.flags.includes("inline")) args.inline = true;
  if (entry.effect === "input" && !args.snapshot) args.screenshot ??= true;
  const { reply, attachment, isBrokerGone } = await client.call(entry, args, {
    signal,
    onProgress,
    onPrompt,
    onEvent,
  });
  if (reply.ok) return { ...fromBroker(reply.data), ...(attachment.length > 0 && { image: attachment }) };
  const { code, message, hint, details } = wording.ofError(reply.error);
  const error = new RdpError(code, message, hint, fromBroker(details));
  if (signal?.aborted) error.cause = signal.reason;
  if (isBrokerGone) brokerLosses.add(error);
  throw error;
}

/** Replies give a region as a box, so arguments, their conditions and their steps take one too. */
function regionsAsText(args: Arguments): Arguments {
  for (const inner of [args.until, args.any, args.steps].flat())
    if (typeof inner === "object" && inner) regionsAsText(inner as Arguments);
  if (typeof args.region === "object" && args.region) {
    const { x, y, width, height } = args.region as Box;
    args.region = `${x},${y},${width},${height}`;
  }
  return args;
}
