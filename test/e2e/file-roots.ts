import { createHash } from "node:crypto";
import { lstat, mkdir, readdir, readFile, readlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Failure } from "../rig/cli.ts";
import { type LinkShape, startLink } from "../rig/link.ts";
import type { Session } from "../rig/session.ts";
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

/** A mebibyte takes half a second, which leaves time to get in a transfer's way. */
const SLOW: LinkShape = { roundTripMs: 2, megabitsPerSecond: 16 };

/** A session with an empty file root, in a folder that also has an empty `local` for the other end. */
export async function openRoot(connect: Connect, ...flags: string[]) {
  const around = await scratch();
  const [root, local] = [join(around, "root"), join(around, "local")];
  await Promise.all([mkdir(root), mkdir(local)]);
  const reopen = () => connect(...plainApp(), "--linux-file-root", root, ...flags);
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

export async function openSlowRoot(connect: Connect, sshd: Sshd) {
  const link = await owned(startLink(sshd.port, SLOW));
  return { link, ...(await openRoot(connect, ...sshd.flags(link.port))) };
}

/** Starts a transfer, and resolves once some of its bytes have arrived. */
export async function underWay(session: Session, ...command: string[]) {
  const { transfer_id: id } = await session.ok<TransferStatus>(...command);
  const status = () => session.ok<TransferStatus>("files", "status", "--transfer-id", id);
  const when = (condition: (now: TransferStatus) => boolean) =>
    until(() => status().then((now) => condition(now) && now));
  await when(({ bytes_done }) => bytes_done > 0);
  return { id, status, ended: () => when(({ state }) => state !== "running") };
}

export async function writeTree(folder: string, files: Record<string, string | Buffer>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(name.endsWith("/") ? join(folder, name) : dirname(join(folder, name)), { recursive: true });
    if (!name.endsWith("/")) await writeFile(join(folder, name), content);
  }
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
