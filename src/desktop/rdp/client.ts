import { spawn } from "node:child_process";
import { within } from "../../async/abort.ts";
import { argumentsOf, type Order } from "./command-line.ts";
import { Log } from "./log.ts";

export interface Client {
  log: Log;
  /** Resolves when FreeRDP has ended and its log is complete. */
  ended: Promise<void>;
  close(): Promise<void>;
}

const MAX_MEMORY_KIB = 2 * 1024 * 1024;
const EXIT_MS = 1000;

// A core dump would hold the password. FreeRDP 3 mounts a folder for copied files, which stays mounted if it is
// killed; a link to nowhere in that place keeps it from doing so. Into a pipe, it would log in blocks.
const LAUNCHER = `ulimit -c 0; ulimit -d ${MAX_MEMORY_KIB}
ln -s nowhere "$TMPDIR/com.freerdp.client.cliprdr.$$"
exec stdbuf -oL "$@"`;

/** Starts FreeRDP. It has no terminal to ask at, so it reads the password from its standard input. */
export function startClient(order: Order, password: string, env: NodeJS.ProcessEnv): Client {
  const child = spawn("/bin/sh", ["-c", LAUNCHER, "sh", order.freeRdp.path, ...argumentsOf(order)], {
    env,
    cwd: "/",
    detached: true,
  });
  const log = new Log();
  const ended = new Promise<void>((resolve) =>
    child.on("error", () => resolve()).on("close", () => resolve()),
  );
  for (const output of [child.stdout, child.stderr]) output.setEncoding("utf8").on("data", log.reader());
  child.stdin.on("error", () => {}).end(`${password}\n`);
  return {
    log,
    ended,
    async close() {
      // It keeps nothing that needs saving, and its handler of gentler signals can hang.
      child.kill("SIGKILL");
      await within(EXIT_MS, ended);
    },
  };
}
