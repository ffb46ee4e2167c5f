import type { Question } from "../protocol/messages.ts";

/** An agent's commands may share a terminal with a person, but do not read from it. */
export function hasTerminal(): boolean {
  const { isatty } = process.getBuiltinModule("node:tty");
  return isatty(0) && isatty(2);
}

/** Asks on the terminal. Resolves to null without one, or if the person ends the input. */
export async function prompt({ text, secret }: Question): Promise<string | null> {
  if (!hasTerminal()) return null;
  const { stdin, stderr } = process;
  // With no output, nothing that is typed shows. The echo is off before the question appears.
  const output = secret ? undefined : stderr;
  const lines = process
    .getBuiltinModule("node:readline")
    .createInterface({ input: stdin, output, terminal: true });
  const lastLine = text.lastIndexOf("\n") + 1;
  stderr.write(secret ? text : text.slice(0, lastLine));
  return new Promise<string | null>((resolve) => {
    lines.on("close", () => resolve(null)).question(text.slice(lastLine), resolve);
    lines.on("SIGINT", () => {
      stdin.setRawMode(false);
      stderr.write("\n");
      process.kill(process.pid, "SIGINT");
    });
  }).finally(() => {
    lines.close();
    if (secret) stderr.write("\n");
  });
}
