import { abortable } from "../../async/abort.ts";
import { type Answers, quote } from "../../host/shell.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Session } from "../session.ts";
import FUNCTIONS from "./exec.sh";
import { fullTmp, programWord, Supervisor } from "./supervisor.ts";

export interface Printed {
  stdout: string;
  stderr: string;
  /** Whether either was longer than `MAX_OUTPUT_BYTES`. */
  truncated: boolean;
}

export const MAX_OUTPUT_BYTES = 256 * 1024;
/** If nobody can tell the host to end the program, it does so by itself this long after the time-out. */
const UNATTENDED_S = 5;
const COLLECT_MS = 8000;

/** Runs a program in the session's file root. Nothing that it started outlives the call. */
export async function execute(
  { id, route, files }: Session,
  [program = "", ...args]: string[],
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Printed & { exitStatus: number; cwd: string }> {
  const host = await route.host(signal);
  const supervisor = await Supervisor.open(host, signal);
  const { shell } = supervisor;
  const collect = async (): Promise<Printed> =>
    printed(await shell.run("rdp_collect", AbortSignal.timeout(COLLECT_MS)));
  try {
    const { path, isDefault } = files.record;
    const words = [
      MAX_OUTPUT_BYTES,
      quote(path),
      isDefault ? "make" : "''",
      programWord(program),
      ...args.map(quote),
    ];
    const ready = Promise.all([shell.run(FUNCTIONS, signal), supervisor.begin(id, Buffer.alloc(0), signal)]);
    supervisor.startWatchdog(timeoutMs / 1000 + UNATTENDED_S);
    const running = shell.background(`rdp_execute ${words.join(" ")}`);
    const [, answers] = await abortable(Promise.all([ready, running]), signal).catch(async (cause) => {
      const { code, message, hint, details } = RdpError.from(cause);
      const soFar = await collect().catch(() => undefined);
      const fate = soFar ? "The program was ended." : "The program may have run; the host ends it by itself.";
      throw new RdpError(code, `${message} ${fate}`, hint, {
        ...details,
        ...soFar,
        dispatched: soFar ? true : "unknown",
      });
    });
    const { status, cwd = "" } = answers;
    if (status === undefined) throw notRun(answers, program, path, host.name);
    const output = await collect().catch(() => {
      const details = { dispatched: true, exit_status: Number(status) };
      throw new RdpError(
        "disconnected",
        "The program ran, but its output was lost with the link.",
        "Check what it did.",
        details,
      );
    });
    return { ...output, exitStatus: Number(status), cwd };
  } finally {
    // The shell tidies up as it ends.
    shell.close();
  }
}

function printed(answers: Answers): Printed {
  const [stdout, stderr] = [
    Buffer.from(answers.stdout ?? "", "base64"),
    Buffer.from(answers.stderr ?? "", "base64"),
  ];
  return {
    stdout: stdout.toString("utf8", 0, MAX_OUTPUT_BYTES),
    stderr: stderr.toString("utf8", 0, MAX_OUTPUT_BYTES),
    truncated: Math.max(stdout.length, stderr.length) > MAX_OUTPUT_BYTES,
  };
}

function notRun({ lost, cwd, exists }: Answers, program: string, root: string, hostName: string): RdpError {
  if (lost)
    return new RdpError("not_found", `The file root ${root} is gone from ${hostName}.`, "Make it again.");
  if (!cwd) return fullTmp(hostName);
  return new RdpError(
    exists ? "permission_denied" : "not_found",
    `${JSON.stringify(program)} ${exists ? "is not a program that this account can run" : "was not found"} on ${hostName}.`,
    `Give the program and each argument as a word of its own. For a shell, use '["sh","-c","…"]'.`,
  );
}
