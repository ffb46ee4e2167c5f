import { join } from "node:path";
import { createClient } from "rdp-cli";
import type { Arguments } from "../../src/protocol/messages.ts";
import { Agent } from "../../test/rig/mcp.ts";
import { decodePng, readPng } from "../../test/rig/pixels.ts";
import type { Session } from "../../test/rig/session.ts";
import type { Trial } from "./measure.ts";
import type { Stage } from "./stage.ts";

export const INTERFACES = ["SDK", "MCP", "CLI"] as const;
export type Interface = (typeof INTERFACES)[number];

/** A PNG, or the path of one. */
export type Image = Buffer | string;
export type InputName = "click" | "key" | "type";

/** A session as a user of one interface has it. */
export interface Driver {
  screenshot(): Promise<Image>;
  /** Takes a screenshot, and gives the ways to act on it: without and with the image of the result. */
  look(): Promise<{
    send(name: InputName, args: Arguments): Promise<unknown>;
    step(name: InputName, args: Arguments): Promise<Image>;
  }>;
}

export const pixelsOf = async (image: Image) =>
  typeof image === "string" ? readPng(image) : decodePng(image);

export const sdkSession = ({ cli, id }: Session) => createClient({ env: cli.env }).attach(id);

/** The official MCP client, which checks each reply by the schema that it was told. */
export async function mcpAgent(stage: Stage, { cli, id }: Session, ...flags: string[]): Promise<Agent> {
  const agent = stage.own(await Agent.start(cli, ["--session", id, ...flags]));
  await agent.client.listTools();
  return agent;
}

export async function driversOf(stage: Stage, session: Session): Promise<Record<Interface, Driver>> {
  const [sdk, agent] = await Promise.all([sdkSession(session), mcpAgent(stage, session)]);
  const out = join(stage.cli.folder, "shown.png");
  const overMcp = async (name: string, args?: Arguments) => (await agent.ok(name, args)).image as Buffer;
  const overCli = async (name: string, args: Arguments) => {
    const flags = Object.entries(args).flatMap(([flag, value]) => [`--${flag}`, String(value)]);
    return (await session.ok<{ path: string }>(name, ...flags)).path;
  };
  return {
    SDK: {
      screenshot: async () => (await sdk.screenshot()).image,
      async look() {
        const view = await sdk.screenshot();
        return {
          send: (name, args) => view[name]({ ...args, screenshot: false } as never),
          step: async (name, args) => (await view[name](args as never)).image,
        };
      },
    },
    MCP: {
      screenshot: () => overMcp("screenshot"),
      async look() {
        const observation = await agent.observe();
        return {
          send: (name, args) => agent.ok(name, { ...args, observation }),
          step: (name, args) => overMcp(name, { ...args, observation, screenshot: true }),
        };
      },
    },
    CLI: {
      screenshot: () => overCli("screenshot", { out }),
      async look() {
        const observation = await session.observe();
        return {
          send: (name, args) => overCli(name, { ...args, observation }),
          step: (name, args) => overCli(name, { ...args, observation, out }),
        };
      },
    },
  };
}

/** The same trial through each interface, for `interleave`. */
export function throughEach(
  drivers: Record<Interface, Driver>,
  trial: (driver: Driver) => Trial,
): Record<Interface, Trial> {
  return { SDK: trial(drivers.SDK), MCP: trial(drivers.MCP), CLI: trial(drivers.CLI) };
}
