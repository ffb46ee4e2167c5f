import { readdir, readFile, readlink } from "node:fs/promises";

export interface Process {
  pid: number;
  parent: number;
  command: string;
  environment: string[];
}

async function describe(pid: number): Promise<Process[]> {
  try {
    const read = (name: string) => readFile(`/proc/${pid}/${name}`, "utf8");
    const [stat, command] = await Promise.all([read("stat"), read("cmdline")]);
    const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (state === "Z") return [];
    // Another user's environment is not ours to read.
    const environment = (await read("environ").catch(() => "")).split("\0");
    return [{ pid, parent: Number(parent), command: command.replaceAll("\0", " ").trim(), environment }];
  } catch {
    // It ended while being read.
    return [];
  }
}

export const isRunning = async (pid: number) => (await describe(pid)).length > 0;

export function killIfRunning(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** The live processes that name one of these folders in their arguments or environment, and their children. */
export async function processesUsing(...folders: string[]): Promise<Process[]> {
  const pids = (await readdir("/proc")).map(Number).filter(Number.isInteger);
  const all = (await Promise.all(pids.map(describe))).flat();
  const mentions = (text: string) => folders.some((folder) => text.includes(folder));
  const found = new Set(all.filter(({ command, environment }) => [command, ...environment].some(mentions)));
  for (const { pid } of found) for (const other of all) if (other.parent === pid) found.add(other);
  return [...found];
}

/** The local addresses, in /proc's notation, on which a process listens for TCP. */
export async function tcpListeners(pid: number): Promise<string[]> {
  const descriptors = await readdir(`/proc/${pid}/fd`);
  const links = await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => "")));
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => readFile(`/proc/${pid}/net/${name}`, "utf8").catch(() => "")),
  );
  const rows = tables.flatMap((table) => table.split("\n")).map((line) => line.trim().split(/\s+/));
  const LISTEN = "0A";
  return rows
    .filter((row) => row[3] === LISTEN && links.includes(`socket:[${row[9]}]`))
    .map((row) => `${row[1]}`);
}
