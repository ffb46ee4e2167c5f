// The flags of `connect` that hold for a session's life.
import { realpath } from "node:fs/promises";
import * as z from "zod";
import { localSide } from "../../files/ends.ts";
import { readPolicy } from "../../policy/policy-file.ts";
import { NO_RULES } from "../../policy/rules.ts";
import { callerPath } from "../../protocol/caller-paths.ts";
import { RdpError } from "../../protocol/errors.ts";
import { AUDIT_LEVELS, type Charter } from "../../session/record.ts";
import type { Call } from "../call.ts";
import { localPath } from "../fields.ts";

export const charterFlags = {
  allow_exec: z
    .boolean()
    .optional()
    .describe("Let `exec` and `linux apps start` run other programs on the host"),
  policy: localPath.optional().meta({
    placeholder: "file",
    operator: true,
    description: "What the agent may do, for the session's life",
  }),
  audit: z.enum(AUDIT_LEVELS).optional().meta({
    operator: true,
    description:
      "What the audit log keeps: no text (on, the default), also screenshots, or also typed text (full)",
  }),
};

export async function charterOf(
  { broker, caller, limits }: Call,
  flags: z.output<z.ZodObject<typeof charterFlags>>,
): Promise<Charter> {
  const charter = { allowsExec: flags.allow_exec ?? false, audit: flags.audit ?? "on" } as const;
  if (flags.policy === undefined) return { ...charter, policy: NO_RULES };
  const tools = [...broker.commands].flatMap(([tool, { effect }]) => (effect === "admin" ? [] : tool));
  const { rules, paths } = await readPolicy(callerPath(caller, flags.policy), tools);
  // A link, or other letter case on Windows and macOS, is another way to the same file.
  const spellings = async (path: string): Promise<string[]> => [path, await realpath(path).catch(() => path)];
  for (const path of limits?.localRoot ? (await Promise.all(paths.map(spellings))).flat() : []) {
    const place = await localSide(caller.umask, limits?.localRoot ?? undefined)
      .locate(path)
      .catch(() => undefined);
    if (!place) continue;
    throw new RdpError(
      "policy_denied",
      `${path} is in the agent's local root, where the agent could rewrite it.`,
      "Ask the user to move the policy and its flows out of that folder.",
    );
  }
  return { ...charter, policy: rules };
}
