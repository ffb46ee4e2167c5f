import { realpathSync, statSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describeCaller } from "../protocol/caller.ts";
import { callerPath, dataFolder, holds, homeOf } from "../protocol/caller-paths.ts";
import { RdpError } from "../protocol/errors.ts";
import { DEFAULT_MAX_SIDE } from "../protocol/image-size.ts";
import { type AgentLimits, type LocalRoot, mayUse, TOOL_GROUPS, type ToolGroup } from "../protocol/limits.ts";
import { withPackFolder } from "../protocol/packs.ts";
import { runtimeFolder } from "../protocol/runtime-folder.ts";

/** The flags of `mcp stdio`. */
export interface Flags {
  session?: string;
  tools?: string[];
  flows?: string[];
  local_root?: string;
  allow_connect?: boolean;
  max_image_side?: number;
  full_schemas?: boolean;
  plain_results?: boolean;
}

export interface Settings {
  limits: AgentLimits;
  hasFullSchemas: boolean;
}

const MIN_SIDE = 100;

const usage = (message: string, hint = "See `rdp-cli mcp stdio --help`."): RdpError =>
  new RdpError("usage", message, hint);

export function settingsOf(flags: Flags): Settings {
  const { session, allow_connect = false, max_image_side = DEFAULT_MAX_SIDE } = flags;
  // An unset variable in the operator's script must not leave the agent unpinned.
  if (session === "" || flags.local_root === "")
    throw usage(`${session === "" ? "--session" : "--local-root"} must not be empty.`);
  if (session !== undefined && allow_connect)
    throw usage(
      "A pinned agent cannot connect.",
      "Leave out --allow-connect, or --session and RDPCLI_SESSION.",
    );
  if (!Number.isInteger(max_image_side) || max_image_side < MIN_SIDE)
    throw usage(`--max-image-side takes a whole number from ${MIN_SIDE}.`);
  const reach = { session, choosesHosts: allow_connect };
  const limits: AgentLimits = {
    ...reach,
    groups: groupsOf([...(flags.tools ?? []), ...(flags.flows ? ["runs"] : [])], reach),
    localRoot: localRootOf(flags.local_root),
    packs: flags.flows?.map(packOf),
    maxImageSide: max_image_side,
  };
  return { limits, hasFullSchemas: flags.full_schemas ?? false };
}

function groupsOf(lists: string[], limits: Pick<AgentLimits, "session" | "choosesHosts">): ToolGroup[] {
  const allowed = (Object.keys(TOOL_GROUPS) as ToolGroup[]).filter((group) => mayUse(group, limits));
  const asked = lists.flatMap((list) => list.toLowerCase().split(/[\s,]+/)).filter(Boolean);
  const refused = asked.find((name) => name !== "all" && !allowed.includes(name as ToolGroup));
  if (refused) {
    const why = limits.session === undefined ? "without --allow-connect" : "for a pinned agent";
    const exists = refused !== "none" && Object.hasOwn(TOOL_GROUPS, refused);
    throw usage(
      `There is no tool group "${refused}"${exists ? ` ${why}` : ""}.`,
      `Choose from ${allowed.join(", ")} or all.`,
    );
  }
  if (asked.includes("flows")) asked.push("runs");
  return allowed.filter((group) => ["core", "sessions", ...asked].includes(group) || asked.includes("all"));
}

function packOf(given: string): string {
  const path = callerPath(describeCaller(), withPackFolder(given));
  if (given !== "" && statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw usage(`--flows ${JSON.stringify(given)} is not a folder.`, "`rdp-cli flow list` names the packs.");
}

function localRootOf(given: string | undefined): LocalRoot | null {
  const caller = describeCaller();
  const alias = callerPath(caller, given ?? ".");
  if (!statSync(alias, { throwIfNoEntry: false })?.isDirectory())
    throw usage(`--local-root ${alias} is not a folder.`, "Make it, or name another.");
  const path = realpathSync.native(alias);
  const homes = [homeOf(caller), accountHome()].map(withoutLinks);
  if (given === undefined && homes.some((home) => holds(path, home))) return null;
  const offLimits = [
    ...homes.map((home) => join(home, ".ssh")),
    dataFolder(caller),
    runtimeFolder(process.env.RDPCLI_RUNTIME_DIR),
    fileURLToPath(new URL(".", import.meta.url)),
  ];
  return { path, alias, allowsDotFiles: given !== undefined, offLimits: offLimits.map(withoutLinks) };
}

/** A host may start the server with another HOME than the user's. */
function accountHome(): string {
  try {
    return userInfo().homedir;
  } catch {
    return homedir();
  }
}

/** For a path that may not exist yet. */
function withoutLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    // On Windows, even the drive may be missing.
    return dirname(path) === path ? path : join(withoutLinks(dirname(path)), basename(path));
  }
}
