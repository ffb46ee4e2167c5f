import { existsSync } from "node:fs";
import { createClient } from "rdp-cli";
import type { Cli } from "../rig/cli.ts";
import { decodePng } from "../rig/pixels.ts";
import type { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";

/** For `toMatchObject`: an MCP tool's failure. */
export const toolError = (code: string, more?: object) => ({
  ok: false,
  isError: true,
  error: { code, ...more },
});

export const pixelsOf = (image: Buffer | undefined) => decodePng(image as Buffer);

export const brokerPid = async (cli: Cli) => (await cli.ok<{ pid: number }>(["broker", "status"])).pid;

export async function killBroker(cli: Cli, pid?: number): Promise<void> {
  const victim = pid ?? (await brokerPid(cli));
  process.kill(victim, "SIGKILL");
  await until(() => !existsSync(`/proc/${victim}/fd/0`), { intervalMs: 2 });
}

/** The SDK's handle on a session of the rig. */
export const attachTo = ({ cli, id }: Session) => createClient({ env: cli.env }).attach(id);
