import * as z from "zod";
import { localSide } from "../files/ends.ts";
import { barAsPaths, callerPathWithEnding } from "../protocol/caller-paths.ts";
import { RdpError } from "../protocol/errors.ts";
import { type AgentLimits, type LocalRoot, mayUse, type ToolGroup } from "../protocol/limits.ts";
import { flagName } from "../protocol/manifest.ts";
import type { Arguments } from "../protocol/messages.ts";
import { checkRequestSize } from "../protocol/request-size.ts";
import type { Call } from "./call.ts";
import { mappingLocalPaths } from "./fields.ts";
import { refusal } from "./refusal.ts";

/** What a command declares about agents that come through MCP. */
export interface Exposure {
  /** Its group of MCP tools, which decides who gets it: see `TOOL_GROUPS`. */
  toolGroup: ToolGroup;
  /** If given, every other flag chooses a host or a program, and takes `mcp stdio --allow-connect`. */
  safeFlags?: string[];
  /** For a tool's hints. By default an `observe` changes nothing, and any other may destroy something. */
  harm?: "changes_nothing" | "only_adds";
}

type Declared = Exposure & { name: string; input: z.ZodObject };

/** What an agent can do in place of an operator's flag. */
const INSTEAD: Record<string, string> = {
  out: "The image comes with the reply; on input, ask with `screenshot: true`.",
  upload: "Connect, and then use `files upload`.",
};

const operatorFields = new WeakMap<z.ZodType, boolean>();

/** By its JSON Schema, since `.optional()` and the like hide the notes of what they wrap. A part bars the whole. */
function isForOperator(field: z.ZodType): boolean {
  return operatorFields.getOrInsertComputed(field, () =>
    JSON.stringify(z.toJSONSchema(field, { io: "input" })).includes('"operator":true'),
  );
}

/** Why an agent may not give a flag, if it may not. */
export function whyBarred(command: Declared, flag: string): "operator" | "chooses_hosts" | undefined {
  if (isForOperator(command.input.shape[flag])) return "operator";
  const isSafe = flag === "timeout_ms" || (command.safeFlags?.includes(flag) ?? true);
  return isSafe ? undefined : "chooses_hosts";
}

/** A command's arguments, if they are valid and within the caller's limits. */
export async function admit(command: Declared, call: Call, given: Arguments): Promise<unknown> {
  checkRequestSize(given);
  const parse = (): unknown => {
    const parsed = command.input.safeParse(given);
    if (parsed.success) return parsed.data;
    throw refusal(command.name, parsed.error.issues, given, Object.keys(command.input.shape));
  };
  const { limits, caller } = call;
  if (!limits) return parse();

  checkAllowed(command, limits, given);
  const paths = new Set<string>();
  const args = mappingLocalPaths((path) => {
    const mapped = callerPathWithEnding({ ...caller, cwd: folderOf(call) }, path);
    paths.add(mapped);
    return mapped;
  }, parse);
  for (const path of paths) await localSide(caller.umask, localRootOf(call)).locate(path);
  barAsPaths(caller, new Set(stringsIn(args).filter((word) => !paths.has(word))));
  return args;
}

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** What the caller's relative paths start from. */
export function folderOf({ limits, caller }: Call): string {
  return limits?.localRoot?.path ?? caller.cwd;
}

/** What the caller's local paths are held to, if anything. */
export function localRootOf({ limits }: Call): LocalRoot | undefined {
  if (limits?.localRoot !== null) return limits?.localRoot;
  throw new RdpError(
    "path_outside_root",
    "Local paths are refused, since the MCP server's working folder is or contains the home folder.",
    "Ask the user to start the server with `--local-root FOLDER`.",
  );
}

function checkAllowed(command: Declared, limits: AgentLimits, given: Arguments): void {
  const denied = (message: string, hint: string): RdpError => new RdpError("policy_denied", message, hint);
  if (!mayUse(command.toolGroup, limits))
    throw denied(`This agent may not use \`${command.name}\`.`, "Ask the user to do it.");
  if (!limits.groups.includes(command.toolGroup))
    throw denied(
      `This agent may not use \`${command.name}\`.`,
      `Ask the user to start the server with \`--tools ${command.toolGroup}\`.`,
    );
  if (limits.session !== undefined && given.session !== limits.session)
    throw denied(`This agent is pinned to the session ${limits.session}.`, "Leave out --session.");
  for (const flag of Object.keys(given)) {
    const reason = Object.hasOwn(command.input.shape, flag) && whyBarred(command, flag);
    if (reason === "operator") {
      throw denied(`An agent may not give ${flagName(flag)}.`, INSTEAD[flag] ?? "Leave it out.");
    }
    if (reason && !limits.choosesHosts) {
      throw denied(
        `This agent may not give ${flagName(flag)}, only ${command.safeFlags?.map(flagName).join(", ")}.`,
        "Ask the user to save a profile for it, or to start the server with `--allow-connect`.",
      );
    }
  }
}
