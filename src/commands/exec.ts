import * as z from "zod";
import { scoped } from "../async/abort.ts";
import { DEFAULT_TIMEOUT_MS } from "../protocol/messages.ts";
import { execute, MAX_OUTPUT_BYTES } from "../session/application/exec.ts";
import { requireExec } from "./apps.ts";
import { defineCommand } from "./define.ts";
import { word } from "./fields.ts";

export const exec = defineCommand({
  name: "exec",
  summary: "Run a program on the host, in the file root; needs `connect --allow-exec`",
  example: `rdp-cli exec --session s_7k2m9q --argv '["wc","-l","report.txt"]'`,
  effect: "change",
  toolGroup: "apps",
  input: z.object({
    argv: z
      .array(word)
      .min(1)
      .max(10_000)
      .describe("The program and its arguments, as a JSON array; no shell reads them"),
  }),
  output: z.object({
    exit_status: z.int().describe("The program's own; 128 plus the number of a signal that ended it"),
    stdout: z.string(),
    stderr: z.string(),
    truncated: z.boolean().describe(`Whether either was cut at ${MAX_OUTPUT_BYTES / 1024} KiB`),
    cwd: z.string(),
  }),
  narrate: ({ argv }) => `Run ${argv[0]}`,
  async run({ call, session }, args) {
    requireExec(session);
    const { timeout_ms: timeoutMs = DEFAULT_TIMEOUT_MS } = args as { timeout_ms?: number };
    const { exitStatus, ...rest } = await scoped([call.signal, session.closing], (signal) =>
      execute(session, args.argv, timeoutMs, signal),
    );
    return { exit_status: exitStatus, ...rest };
  },
});
