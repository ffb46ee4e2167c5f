/** The command table as plain data, made at build time so that a client need not load the table itself. */
export interface Manifest {
  version: string;
  build: string;
  commands: CommandSummary[];
}

export interface CommandSummary {
  /** Its words, such as `linux text`. */
  name: string;
  summary: string;
  example: string;
  effect: Effect;
  flags: Flag[];
  /** For a command that only prints a file of the package: its path from `dist`. */
  prints?: string;
}

/** `input` reaches the desktop and needs an observation; `change` alters something else in a session. */
export type Effect = "observe" | "input" | "change" | "admin";

export interface Flag {
  /** In snake_case, as the broker takes it. */
  name: string;
  /** A `list` is of strings, and its flag may be given again and again. */
  kind: "string" | "number" | "boolean" | "json" | "list";
  /** What stands for the value in help. */
  placeholder: string;
  description: string;
  /** Whether the CLI also offers `--NAME-stdin`, or offers `only` that. */
  stdin: boolean | "only";
  /** Whether the CLI also takes the value with no flag before it. */
  positional?: true;
}

/** `linux text` is `linux_text` everywhere but on the command line. */
export function toolName(words: string): string {
  return words.replaceAll(/[ -]/g, "_");
}

export function flagName(argument: string): string {
  return `--${argument.replaceAll("_", "-")}`;
}
