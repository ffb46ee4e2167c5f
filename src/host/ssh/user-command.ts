import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Caller } from "../../protocol/messages.ts";

const COMPLAINT_KEPT = 400;
const GRACE_MS = 1000;
const IS_WINDOWS = process.platform === "win32";

/** A command of the SSH configuration, run as OpenSSH runs it: by the user's shell, with their variables. */
export class UserCommand {
  readonly child: ChildProcessWithoutNullStreams;
  #complaint = "";

  /** With `exec`, it takes the place of its shell, unless that is cmd.exe. */
  constructor(line: string, { cwd, env }: Caller, prefix?: "exec") {
    // A session may outlast the folder that it was opened in.
    const options = { cwd: existsSync(cwd) ? cwd : "/", env };
    this.child = IS_WINDOWS
      ? spawn(line, { ...options, shell: true, windowsHide: true })
      : spawn(env.SHELL || "/bin/sh", ["-c", prefix ? `${prefix} ${line}` : line], {
          ...options,
          detached: true,
        });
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

  /** Ends it and its children: its process group, or on Windows its tree. */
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
    if (!IS_WINDOWS) {
      if (send("SIGHUP")) setTimeout(send, GRACE_MS, "SIGKILL");
    } else if (pid !== undefined && this.child.exitCode === null) {
      execFile("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true }, () => {});
    }
  }
}
