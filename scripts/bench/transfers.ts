import { randomBytes } from "node:crypto";
import { mkdir, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { locate, output } from "../../test/rig/programs.ts";
import { application, Session } from "../../test/rig/session.ts";
import { type Trial, time } from "./measure.ts";
import { startMaster } from "./peer.ts";
import type { Route, Stage } from "./stage.ts";

export const MIB = 1024 * 1024;
export const DIRECTIONS = ["upload", "download"] as const;
export type Direction = (typeof DIRECTIONS)[number];

/** Random bytes, which no link can compress. They are flushed, so that no trial pays for writing them. */
export async function writeNoise(path: string, bytes: number): Promise<void> {
  const file = await open(path, "w");
  for (let left = bytes; left > 0; left -= MIB) await file.write(randomBytes(Math.min(left, MIB)));
  await file.sync();
  await file.close();
}

/** Ways to copy what is at `source`. Both ends are on this machine, so it lies in the root for both directions. */
export async function openTransfers(stage: Stage, route: Route, given?: Session) {
  const flags = [...stage.sshd.flags(stage.ports[route]), ...application(locate("xlogo"))];
  const session = given ?? stage.own(await Session.connect(stage.cli, flags));
  const { path: root } = await session.ok<{ path: string }>("files", "list");
  const sshArgs = await startMaster(stage, route);
  const sftpArgs = sshArgs.map((word) => (word === "-p" ? "-P" : word));
  await mkdir(join(root, "copies"));
  const [source, copy] = [join(root, "source"), join(root, "copies", "copy")];

  const command = (direction: Direction): string[] => {
    const [local, path] = direction === "upload" ? [source, copy] : [copy, source];
    return ["files", direction, "--local", local, "--path", path];
  };
  /** Every copy is compared with its source. */
  const trial =
    (work: () => Promise<unknown>): Trial =>
    async () => {
      const elapsed = await time(work);
      await output("diff", ["-r", source, copy]);
      await rm(copy, { recursive: true });
      return elapsed;
    };
  return {
    session,
    source,
    command,
    ours: (direction: Direction) => trial(() => session.ok(...command(direction), "--wait")),
    sftp: (direction: Direction) => {
      const input = `${direction === "upload" ? "put" : "get"} -r ${source} ${copy}\n`;
      return trial(() => output("sftp", ["-q", "-b", "-", ...sftpArgs], { input, env: stage.cli.env }));
    },
  };
}
