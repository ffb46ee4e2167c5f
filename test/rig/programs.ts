import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";

export interface ProgramOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  input?: string | Buffer;
}

export interface Outcome {
  /** Null when a signal ended the program. */
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

export interface Program {
  child: ChildProcess;
  outcome: Promise<Outcome>;
  /** What it has printed so far. */
  printed(): { stdout: string; stderr: string };
  stop(): Promise<void>;
}

const running = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of running) child.kill();
});

export function start(file: string, args: string[], { env, cwd, input }: ProgramOptions = {}): Program {
  const child = spawn(file, args, { env, cwd });
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  child.stdout.on("data", (chunk) => stdout.push(chunk));
  child.stderr.on("data", (chunk) => stderr.push(chunk));
  // A program may end without reading its input; its status tells the story.
  child.stdin.on("error", () => {}).end(input);
  running.add(child);
  const exited = once(child, "exit").finally(() => running.delete(child));
  const outcome = Promise.all([exited, once(child, "close")]).then(() => ({
    status: child.exitCode,
    stdout: Buffer.concat(stdout),
    stderr: Buffer.concat(stderr).toString(),
  }));
  return {
    child,
    outcome,
    printed: () => ({ stdout: Buffer.concat(stdout).toString(), stderr: Buffer.concat(stderr).toString() }),
    async stop() {
      child.kill();
      const impatience = setTimeout(() => child.kill("SIGKILL"), 5000);
      await exited.finally(() => clearTimeout(impatience));
      // Its own children may hold the pipes open.
      child.stdout.destroy();
      child.stderr.destroy();
    },
  };
}

/** Runs a program to its end and gives its standard output; throws unless it succeeds. */
export async function output(file: string, args: string[], options?: ProgramOptions): Promise<Buffer> {
  const { status, stdout, stderr } = await start(file, args, options).outcome;
  if (status !== 0) throw new Error(`${file} ${args.join(" ")} ended with status ${status}: ${stderr}`);
  return stdout;
}

export function locate(name: string): string {
  const folders = [...(process.env.PATH ?? "").split(":"), "/usr/sbin", "/sbin"];
  const path = folders.map((folder) => join(folder, name)).find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`${name} is not installed. Run "npm run setup".`);
  return path;
}

/** Always in /tmp, since a Unix socket's path may have only about 100 bytes. */
export const makeScratch = (name: string) => mkdtemp(`/tmp/rig-${name}-`);

export const removeScratch = (folder: string) => rm(folder, { recursive: true, force: true, maxRetries: 5 });
