import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Display } from "../../test/rig/display.ts";
import { output, start } from "../../test/rig/programs.ts";
import { until } from "../../test/rig/until.ts";
import { interleave, time } from "./measure.ts";
import type { Route, Stage } from "./stage.ts";

/** Runs a command line on a display of the host, and gives its standard output. */
export type Peer = (command: string, input?: string) => Promise<Buffer>;

/** Logs in with OpenSSH, and gives the arguments with which `ssh` uses that connection. */
export async function startMaster(stage: Stage, route: Route): Promise<string[]> {
  const socket = join(stage.sshd.folder, `master-${route}`);
  const args = ["-o", `ControlPath=${socket}`, ...stage.sshd.sshArgs(stage.ports[route])];
  if (!existsSync(socket)) stage.own(start("ssh", ["-M", "-N", ...args]));
  await until(() => existsSync(socket));
  return args;
}

/** What one would use without rdp-cli: OpenSSH over a ControlMaster that is already logged in. */
export async function startPeer(stage: Stage, route: Route, display: Display): Promise<Peer> {
  const args = await startMaster(stage, route);
  const variables = `DISPLAY=${display.name} XAUTHORITY=${display.xauthority}`;
  return (command, input) =>
    output("ssh", [...args, `${variables} exec ${command}`], { input, env: stage.cli.env });
}

/** scrot into a local PNG file, at whichever compression is the fastest for this screen on this link. */
export async function fastestScrot(
  peer: Peer,
  { qualities = ["100", "90", "80", "70", "50"], rounds = 3 } = {},
) {
  const scrot = (quality: string) => `scrot --silent --quality ${quality} -`;
  const trials = qualities.map((quality) => [quality, () => time(() => peer(scrot(quality)))]);
  const medians = await interleave({ rounds, warmUps: 0 }, Object.fromEntries(trials));
  const best = Object.keys(medians).reduce((a, b) => (Number(medians[a]) <= Number(medians[b]) ? a : b));
  return {
    name: `scrot -q ${best}`,
    shoot: async (path: string) => writeFile(path, await peer(scrot(best))),
  };
}
