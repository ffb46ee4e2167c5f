import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import type { ErrorBody, Reply } from "../protocol/errors.ts";
import type { AgentLimits } from "../protocol/limits.ts";
import type { Arguments, Progress } from "../protocol/messages.ts";
import type { CommandSchemas } from "../protocol/schemas.ts";
import type { StandingClient } from "../protocol/standing-client.ts";
import type { Wording } from "../protocol/wording.ts";

/** Hosts give up on a call that has been silent for a minute, and a handoff takes longer. */
const HEARTBEAT_MS = 10_000;

export interface Surroundings {
  client: StandingClient;
  limits: AgentLimits;
  wording: Wording;
  /** The tools that this agent has not been given. */
  withheld: string[];
}

/** Runs a command for the agent. The broker judges its arguments, and holds them to `limits`. */
export async function callTool(
  command: CommandSchemas,
  given: Arguments,
  { client, limits, wording, withheld }: Surroundings,
  context: ServerContext,
): Promise<CallToolResult> {
  // Some hosts send null for each argument that the model left out.
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  if (limits.session !== undefined) args.session ??= limits.session;
  if (command.input.properties?.inline) args.inline = true;
  const progress = reportProgress(context);
  const { reply, attachment } = await client
    .call(command, args, { limits, signal: context.mcpReq.signal, onProgress: progress?.report })
    .finally(progress?.stop);
  const result = resultOf(
    reply.ok ? reply : { ok: false, error: withinReach(wording.ofError(reply.error), withheld) },
  );
  if (attachment.length > 0) {
    const mimeType = `image/${(reply.ok && reply.data.format) || "png"}`;
    result.content.push({ type: "image", mimeType, data: attachment.toString("base64") });
  }
  return result;
}

/** Hints are written for a caller who has every command. */
function withinReach(error: ErrorBody, withheld: string[]): ErrorBody {
  const named = withheld.filter(
    (tool) => error.hint.includes(`\`${tool}\``) || error.hint.includes(`\`${tool} {`),
  );
  if (named.length === 0) return error;
  return {
    ...error,
    hint: `${error.hint} Only the user can run ${named.map((tool) => `\`${tool}\``).join(" or ")}.`,
  };
}

function resultOf(reply: Reply): CallToolResult {
  const content = [{ type: "text" as const, text: JSON.stringify(reply) }];
  return { content, structuredContent: reply, isError: !reply.ok };
}

function reportProgress({
  mcpReq,
}: ServerContext): { report(progress: Progress): void; stop(): void } | undefined {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let last = { progress: 0, total: undefined as number | undefined, message: "waiting" };
  const send = (next: typeof last): void => {
    // The protocol wants each figure above the last, which a resumed or a second transfer's is not.
    if (next.progress <= last.progress) return;
    last = next;
    heartbeat.refresh();
    mcpReq.notify({ method: "notifications/progress", params: { progressToken, ...next } }).catch(() => {});
  };
  const heartbeat = setInterval(() => send({ ...last, progress: last.progress + 0.001 }), HEARTBEAT_MS);
  return {
    report: ({ done, total, unit }) =>
      send({ progress: done, total, message: `${done} of ${total} ${unit}` }),
    stop: () => clearInterval(heartbeat),
  };
}
