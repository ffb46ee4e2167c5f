/** What the operator allows an agent that comes through MCP. It goes with each request, and the broker holds it. */
export interface AgentLimits {
  /** The one session that a pinned agent may reach. */
  session?: string;
  /** Whether it may name hosts, programs and file roots itself, which is as strong as a shell. */
  choosesHosts: boolean;
  /** The tools that it was given, which a step of a batch cannot go beyond. */
  groups: ToolGroup[];
  /** Null if it may name no local path. */
  localRoot: LocalRoot | null;
  /** Folders of flows that it may run besides, each absolute with no link in it. */
  packs?: string[];
  /** The SHA-256 of their files and the shipped ones at the server's start. Those may use tools that the agent lacks. */
  packDigests?: string[];
  /** The longer side of an image, unless it asks for a width. */
  maxImageSide: number;
}

export interface LocalRoot {
  /** Absolute, with no link in it. */
  path: string;
  /** The absolute name that the operator gave it. */
  alias: string;
  allowsDotFiles: boolean;
  /** SSH's folder and rdp-cli's own, which hold keys and what the limits rest on. */
  offLimits: string[];
}

/** Each group of MCP tools, and the least that an agent must be allowed in order to get it. */
export const TOOL_GROUPS = {
  /** Always listed, so paid for on every turn of the model. */
  core: "pinned",
  pointer: "pinned",
  windows: "pinned",
  apps: "pinned",
  clipboard: "pinned",
  files: "pinned",
  viewer: "pinned",
  /** To run flows of its own making. */
  flows: "pinned",
  /** To follow and resume runs. It comes with `flows`, and with a pack. */
  runs: "pinned",
  /** Listed by default too, unless the agent is pinned. */
  sessions: "unpinned",
  admin: "unpinned",
  hosts: "chooses_hosts",
  /** No agent gets these. */
  none: "operator",
} as const;

export type ToolGroup = keyof typeof TOOL_GROUPS;

export function mayUse(group: ToolGroup, limits: Pick<AgentLimits, "session" | "choosesHosts">): boolean {
  const needed = TOOL_GROUPS[group];
  if (limits.session !== undefined) return needed === "pinned";
  return needed === "chooses_hosts" ? limits.choosesHosts : needed === "pinned" || needed === "unpinned";
}
