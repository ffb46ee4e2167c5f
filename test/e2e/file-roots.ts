import { createHash } from "node:crypto";
import { lstat, mkdir, open, readdir, readFile, readlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Failure } from "../rig/cli.ts";
import { type LinkShape, startLink } from "../rig/link.ts";
import { output } from "../rig/programs.ts";
import type { Sshd } from "../rig/sshd.ts";
import { until } from "../rig/until.ts";
import { plainApp } from "./apps.ts";
import { type Connect, owned, scratch } from "./fixtures.ts";

export interface TransferStatus {
  transfer_id: string;
  remote_path: string;
  state: string;
  bytes_done: number;
  bytes_total: number;
  bytes_reused: number;
  skipped: { path: string; reason: string }[];
  error: Failure | null;
}

export const ROUTES = [
  { route: "over SFTP", flags: [] },
  { route: "with --local", flags: ["--local"] },
];
export const DIRECTIONS = ["upload", "download"] as const;
export type Direction = (typeof DIRECTIONS)[number];

/** Far enough for pixels to be compressed, and slow enough for a test to catch a transfer halfway. */
const SLOW: LinkShape = { roundTripMs: 8, megabitsPerSecond: 32 };
/** What has crossed the link when a transfer is held up. */
export const HELD_AT = 700_000;

/** A session with an empty file root, in a folder that also has an empty `local` for the other end. */
export async function openRoot(connect: Connect, ...flags: string[]) {
  const around = await scratch();
  const [root, local] = [join(around, "root"), join(around, "local")];
  await Promise.all([mkdir(root), mkdir(local)]);
  const reopen = () =>
    connect(...(flags.includes("--display") ? [] : plainApp()), "--linux-file-root", root, ...flags);
  const session = await reopen();
  /** The two folders as one direction sees them, and the command line that copies a name from one to the other. */
  const going = (direction: Direction) => ({
    from: direction === "upload" ? local : root,
    to: direction === "upload" ? root : local,
    copy(name: string, as = name) {
      const [here, there] = direction === "upload" ? [name, as] : [as, name];
      return ["files", direction, "--local", join(local, here), "--path", there];
    },
  });
  return { session, around, root, local, going, reopen };
}

export async function openSlowRoot(connect: Connect, sshd: Sshd, ...flags: string[]) {
  const link = await owned(startLink(sshd.port, SLOW));
  const opened = await openRoot(connect, ...sshd.flags(link.port), ...flags);
  const carried = () => link.carried().up + link.carried().down;

  /** Starts a transfer and stalls the link in the middle of it, until `goOn` or `ended`. */
  async function holdUp(...command: string[]) {
    const before = carried();
    const stalling = until(() => carried() - before > HELD_AT, { intervalMs: 2 }).then(() => link.stall());
    const [{ transfer_id: id }, goOn] = await Promise.all([
      opened.session.ok<TransferStatus>(...command),
      stalling,
    ]);
    const ended = () => {
      goOn();
      return until(async () => {
        const status = await opened.session.ok<TransferStatus>("files", "status", "--transfer-id", id);
        return status.state !== "running" && status;
      });
    };
    return { id, goOn, ended };
  }
  return { ...opened, link, carried, holdUp };
}

export async function writeTree(folder: string, files: Record<string, string | Buffer>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(name.endsWith("/") ? join(folder, name) : dirname(join(folder, name)), { recursive: true });
    if (!name.endsWith("/")) await writeFile(join(folder, name), content);
  }
}

/** Changes a file's first bytes in place, leaving its size and its modification time as they were. */
export async function rewriteUnseen(path: string): Promise<void> {
  const { mtimeNs } = await lstat(path, { bigint: true });
  const file = await open(path, "r+");
  await file.write("changed!", 0).finally(() => file.close());
  await output("touch", ["-d", `@${String(mtimeNs).replace(/\d{9}$/, ".$&")}`, path]);
}

/** Short content as it is, and long content by its hash. */
export const shown = (content: Buffer) =>
  content.length < 100 ? content.toString() : createHash("sha256").update(content).digest("hex");

/** All that is in a folder, hidden or not, as the disk has it. Only empty folders get a line of their own. */
export async function readTree(folder: string, prefix = ""): Promise<Record<string, string>> {
  const names = await readdir(folder);
  const tree: Record<string, string> = prefix && names.length === 0 ? { [prefix]: "" } : {};
  for (const name of names) {
    const path = join(folder, name);
    const stats = await lstat(path);
    if (stats.isDirectory()) Object.assign(tree, await readTree(path, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) tree[prefix + name] = `-> ${await readlink(path)}`;
    else tree[prefix + name] = stats.isFile() ? shown(await readFile(path)) : "special";
  }
  return tree;
}

export const modeOf = async (path: string) => (await lstat(path)).mode & 0o777;
