import { spawn } from "node:child_process";
import { once } from "node:events";
import { quote } from "../../src/host/shell.ts";
import { CLI_PATH, type Cli, type Result } from "./cli.ts";
import { until } from "./until.ts";

/** Runs the CLI on a real pseudo-terminal. `stty` then shows the state that it left the terminal in. */
export function onTerminal(cli: Cli, args: string[]) {
  const command = `${[process.execPath, CLI_PATH, ...args].map(quote).join(" ")}; echo "status $?"; stty -a`;
  const child = spawn("script", ["-qec", `trap : INT; ${command}`, "/dev/null"], {
    env: cli.env,
    cwd: cli.folder,
  });
  const closed = once(child, "close");
  let shown = "";
  let read = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => (shown += text));
  return {
    shown: () => shown,
    /** Waits for a question that has not been answered yet, and types. */
    async answer(question: string, keys: string) {
      await until(() => shown.includes(question, read));
      read = shown.length;
      child.stdin.write(keys);
    },
    async result<T>(): Promise<Partial<Result<T>>> {
      await closed;
      const status = Number(/status (\d+)/.exec(shown)?.[1]);
      return { status, ...JSON.parse(/\{\r\n.*\n\}/s.exec(shown)?.[0] ?? "{}") };
    },
    async stop() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}
