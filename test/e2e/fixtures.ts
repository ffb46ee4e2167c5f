import { test as base, expect, onTestFinished } from "vitest";
import { Cli } from "../rig/cli.ts";
import { type Desktop, startDesktop } from "../rig/desktop.ts";
import { makeScratch, removeScratch } from "../rig/programs.ts";
import { Session } from "../rig/session.ts";
import { type Sshd, startSshd } from "../rig/sshd.ts";

interface Stoppable {
  stop(): Promise<void>;
}

/** Stops it when the running test ends, before anything that was started earlier. */
export async function owned<T extends Stoppable>(starting: Promise<T>): Promise<T> {
  const started = await starting;
  onTestFinished(() => started.stop());
  return started;
}

/** An empty folder that lasts as long as the running test. */
export async function scratch(): Promise<string> {
  const folder = await makeScratch("test");
  onTestFinished(() => removeScratch(folder));
  return folder;
}

export function provide<T extends Stoppable>(start: () => Promise<T>) {
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern.
  return async ({}, use: (value: T) => Promise<void>) => {
    const started = await start();
    await use(started);
    await started.stop();
  };
}

/** Connects through the file's sshd, unless the flags name a host or `--local`. */
export type Connect = (...flags: string[]) => Promise<Session>;

export const test = base.extend<{ sshd: Sshd; cli: Cli; connect: Connect }>({
  sshd: [provide(startSshd), { scope: "file" }],
  cli: [provide(Cli.create), { scope: "file" }],
  connect: async ({ sshd, cli }, use) => {
    await use((...flags) => {
      const host = flags.includes("--host") || flags.includes("--local") ? [] : sshd.flags();
      return owned(Session.connect(cli, [...host, ...flags]));
    });
  },
});

export const openDesktop = (): Promise<Desktop> => owned(startDesktop());

const GUARDS = [
  "observation_required",
  "observation_stale",
  "human_control",
  "paused",
  "private",
  "policy_denied",
  "path_outside_root",
  "already_exists",
];

/** For `toMatchObject`: this error, with the exit status that goes with it. */
export function failure(code: string, message: string | RegExp = /\w/, details?: object) {
  return {
    status: code === "usage" ? 2 : GUARDS.includes(code) ? 3 : 1,
    ok: false,
    error: {
      code,
      message:
        typeof message === "string" ? expect.stringContaining(message) : expect.stringMatching(message),
      ...(details && { details }),
    },
  };
}

export const stale = (reason: string) => failure("observation_stale", /\w/, { reason, dispatched: false });

/** Where the app and its display can be, as flags for the `connect` fixture. */
export const PLACEMENTS = [
  { placement: "on the host", flags: [] },
  { placement: "here, with X11 forwarded", flags: ["--display-host", "local"] },
  { placement: "here, without SSH", flags: ["--local"] },
];

/** Would be changed by any shell that it passed through unquoted. */
export const AWKWARD = `it's "quoted" $(echo run) \`echo run\` $HOME \\n * ; & %s é\nsecond  line`;
