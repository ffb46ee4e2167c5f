import { hash } from "node:crypto";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "@modelcontextprotocol/server";
import { RdpError } from "../protocol/errors.ts";
import type { AgentLimits } from "../protocol/limits.ts";
import { toolName } from "../protocol/manifest.ts";
import type { Arguments } from "../protocol/messages.ts";
import { SHIPPED_PACKS } from "../protocol/packs.ts";
import type { Schema } from "../protocol/schemas.ts";
import type { Surroundings } from "./tool-call.ts";

/** A flow of a pack, as a tool. */
export interface PackTool {
  tool: Tool;
  digests: string[];
  /** Those of `flow run` for a call of it. */
  argumentsFor(given: Arguments): Arguments;
}

interface Listing {
  flows: { name: string; file: string; description?: string; params: Schema; digests: string[] }[];
  invalid: { message: string }[];
}

const WHERE: Record<string, Schema> = {
  session: { type: "string", description: "The session to run it in" },
  profile: { type: "string", description: "In place of a session: a saved profile to connect by" },
};

/** For the calls that the server makes about its packs, in which the agent does not choose the file. */
export function forPacks(limits: AgentLimits): AgentLimits {
  return { ...limits, groups: [...limits.groups, "flows"] };
}

/** Read at the start, since an agent's local root may hold rdp-cli's own folder. */
export function shippedDigests(): string[] {
  const files = globSync("**/*.yaml", { cwd: SHIPPED_PACKS });
  return files.map((file) => hash("sha256", readFileSync(join(SHIPPED_PACKS, file))));
}

/** By name. A pack with a bad flow in it is refused whole, so that no tool is missing unnoticed. */
export async function packTools(
  { client, limits }: Surroundings,
  taken: Set<string>,
): Promise<Map<string, PackTool>> {
  const tools = new Map<string, PackTool>();
  for (const folder of limits.packs ?? []) {
    const { reply } = await client.call(
      { name: "flow list", effect: "admin" },
      { folder, session: limits.session },
      { limits: forPacks(limits) },
    );
    if (!reply.ok) throw new RdpError(reply.error.code, reply.error.message, reply.error.hint);
    const { flows, invalid } = reply.data as unknown as Listing;
    if (invalid[0])
      throw new RdpError("flow_invalid", invalid[0].message, "Correct it, or take it out of the pack.");
    if (flows.length === 0)
      throw new RdpError("usage", `${folder} has no flows.`, "Name the folder that has them.");
    for (const { name: flow, file, description, params, digests } of flows) {
      const name = `flow_${toolName(flow)}`;
      if (taken.has(name) || tools.has(name))
        throw new RdpError(
          "flow_invalid",
          `${file} would be a second tool ${name}.`,
          "Give the flow another name.",
        );
      const properties = { ...params.properties, ...(limits.session === undefined && WHERE) };
      tools.set(name, {
        digests,
        tool: {
          name,
          description: description ?? `Run the flow ${flow}`,
          inputSchema: { ...params, type: "object", properties } as Tool["inputSchema"],
          annotations: { readOnlyHint: false, destructiveHint: true },
        },
        argumentsFor: ({ session = null, profile = null, ...rest }) => ({
          file,
          session,
          profile: profile === null ? null : [profile],
          params: Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null)),
        }),
      });
    }
  }
  return tools;
}
