import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Caller } from "../../protocol/messages.ts";

const COMPLAINT_KEPT = 400;
const GRACE_MS = 1000;

/** A command of the SSH configuration, run as OpenSSH runs it: by the user's shell, with their variables. */
export class UserCommand {
  readonly child: ChildProcessWithoutNullStreams;
  #complaint = "";

  constructor(line: string, { cwd, env }: Caller) {
    // A session may outlast the folder that it was opened in.
    const options = { cwd: existsSync(cwd) ? cwd : "/", env, detached: true };
    this.child = spawn(env.SHELL || "/bin/sh", ["-c", line], options);
    const note = (said: unknown): void => {
      this.#complaint = `${this.#complaint}${said}`.slice(-COMPLAINT_KEPT);
    };
    this.child.on("error", note).stderr.on("data", note);
    this.child.stdin.on("error", () => {});
  }

  /** The last that it wrote to standard error. */
  get complaint(): string {
    return this.#complaint.trim();
  }

  /** Ends it and its children, which share its process group. */
  end(): void {
    const { pid, stdin } = this.child;
    const send = (signal: NodeJS.Signals): boolean => {
      try {
        return pid !== undefined && process.kill(-pid, signal);
      } catch {
        return false;
      }
    };
    stdin.destroy();
    if (send("SIGHUP")) setTimeout(send, GRACE_MS, "SIGKILL");
  }
}
