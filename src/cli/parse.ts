import { Command, CommanderError, Option } from "commander";
import { messageOf, RdpError } from "../protocol/errors.ts";
import { type CommandSummary, type Flag, flagName, type Manifest } from "../protocol/manifest.ts";
import type { Arguments } from "../protocol/messages.ts";
import { parseJson } from "./json.ts";
import { choicesAfter, suggestCommand, withLongerFlags } from "./suggest.ts";

export type Invocation =
  | { kind: "help"; text: string }
  | { kind: "version" }
  /** Of the commands that begin with `words`. */
  | { kind: "schemas"; words: string[] }
  /** `fromStdin` names the argument that standard input is to fill. */
  | { kind: "call"; command: CommandSummary; args: Arguments; fromStdin?: string };

const MAX_PLACEHOLDER = 20;

const OVERVIEW = `
Each command prints one JSON object. Exit status: 0 done, 1 failed, 2 wrong usage,
3 refused by a guard with nothing sent. Add --help to a command for its flags.

The loop: connect once; then take a screenshot, act citing its observation, and look again.
\`rdp-cli skill\` teaches it in one page.`;

/** Turns argv into arguments of the right types. Whether their values make sense is for the broker to say. */
export function parse(argv: string[], manifest: Manifest): Invocation {
  if (argv[0] === "--version" || argv[0] === "-V") return { kind: "version" };
  if (argv[0] === "help") return parse([...argv.filter((word) => word !== "help"), "--help"], manifest);
  const named = findCommand(argv, manifest);
  if (argv.at(-1) === "--help-json" && argv.slice(0, -1).every((word) => !word.startsWith("-"))) {
    const words = argv.slice(0, -1);
    return named || isGroup(argv, manifest) ? { kind: "schemas", words } : parse(words, manifest);
  }
  const meant = named ? undefined : suggestCommand(argv, manifest.commands);
  if (meant) throw meant;
  const usage = (message: string): RdpError =>
    new RdpError(
      "usage",
      message,
      named ? `See \`rdp-cli ${named.name} --help\`.` : choicesAfter(argv, manifest.commands),
    );

  let printed = "";
  let call: Invocation | undefined;
  const program = new Command("rdp-cli")
    .description("Work in Linux desktop applications over SSH.")
    .option("-V, --version", "Print the version and what this build can do")
    .option("--help-json", "Print the schemas of every command, or of the one before it")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: (text) => (printed += text), writeErr: () => {} })
    .addHelpText("after", () => `${OVERVIEW}\n\n${examples(manifest.commands)}`);
  // Declaring every command takes longer than running one, so the rest are declared for help alone.
  for (const command of named ? [named] : manifest.commands) {
    declare(program, command, manifest, usage, (parsed) => (call = parsed));
  }

  try {
    // Commander would answer --help after a mistyped command with the help of all, and no word of the mistake.
    const isMistyped = !named && !isGroup(argv, manifest);
    const words = isMistyped ? argv.filter((word) => word !== "--help" && word !== "-h") : argv;
    program.parse(argv.length > 0 ? words : ["--help"], { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return { kind: "help", text: printed };
    // What follows the `=` of an unknown flag may be a password.
    const message = error.message
      .replace(/^error: |(?<=unknown option '[^=]*)=.*(?=')/gs, "")
      .replaceAll("\n", " ");
    if (error.code !== "commander.help") throw usage(withLongerFlags(message, named?.flags ?? []));
  }
  if (!call) throw usage(`\`${argv.join(" ")}\` is not a whole command.`);
  return call;
}

export function findCommand(argv: string[], manifest: Manifest): CommandSummary | undefined {
  return manifest.commands.find(({ name }) => name.split(" ").every((word, index) => word === argv[index]));
}

/** Whether the words before the first flag, if any, are how some commands begin. */
function isGroup(argv: string[], manifest: Manifest): boolean {
  const end = argv.findIndex((word) => word.startsWith("-"));
  const start = (end < 0 ? argv : argv.slice(0, end)).map((word) => `${word} `).join("");
  return manifest.commands.some(({ name }) => name.startsWith(start));
}

function examples(commands: CommandSummary[]): string {
  return `Examples:\n${commands.map(({ example }) => `  ${example}`).join("\n")}`;
}

function declare(
  program: Command,
  command: CommandSummary,
  manifest: Manifest,
  usage: (message: string) => RdpError,
  onParsed: (call: Invocation) => void,
): void {
  let leaf = program;
  let path = "";
  for (const word of command.name.split(" ")) {
    path += `${word} `;
    const below = manifest.commands.filter(({ name }) => name.startsWith(path));
    leaf =
      leaf.commands.find((child) => child.name() === word) ??
      leaf
        .command(word)
        .summary(below.map(({ name }) => name).join(", ") || command.summary)
        .addHelpText("after", () => `\n${examples(below.length > 0 ? below : [command])}`);
  }
  leaf.description(command.summary);

  const args: Arguments = {};
  let fromStdin: string | undefined;
  const set = (flag: Flag, value: unknown): void => {
    if (flag.kind === "list") {
      args[flag.name] = [args[flag.name] ?? [], value].flat();
      return;
    }
    // Letting the last one win would silently drop the text of the first.
    if (flag.name in args) throw usage(`${flagName(flag.name)} is given twice.`);
    args[flag.name] = value;
  };
  for (const flag of command.flags) {
    const name = flagName(flag.name);
    // One long list of choices would push every description off the terminal.
    const isLong = flag.placeholder.length > MAX_PLACEHOLDER;
    const option = new Option(
      flag.kind === "boolean" ? name : `${name} <${isLong ? "choice" : flag.placeholder}>`,
      isLong ? `${flag.description}. One of ${flag.placeholder.replaceAll("|", ", ")}` : flag.description,
    );
    const isSecret = flag.stdin === "only";
    if (!isSecret) leaf.addOption(option.argParser((text) => set(flag, convert(flag, text, usage))));
    if (flag.positional) leaf.argument(`[${flag.name}]`, `The same as ${name}`, (text) => set(flag, text));
    if (!flag.stdin) continue;
    leaf.option(
      `${name}-stdin`,
      isSecret ? flag.description : `Read ${name} from standard input (UTF-8)`,
      () => {
        set(flag, "");
        fromStdin = flag.name;
      },
    );
  }
  leaf.action(() => onParsed({ kind: "call", command, args, fromStdin }));
}

/** The value of a flag that came on standard input. */
export function fromText({ name, flags }: CommandSummary, given: string, text: string): unknown {
  const flag = flags.find((each) => each.name === given);
  const usage = (message: string): RdpError =>
    new RdpError("usage", message, `See \`rdp-cli ${name} --help\`.`);
  return flag?.kind === "json" ? convert(flag, text, usage) : text;
}

function convert(flag: Flag, text: string, usage: (message: string) => RdpError): unknown {
  switch (flag.kind) {
    case "boolean":
      return true;
    case "string":
      // Node reads argv as UTF-8, and puts this character for any byte that is not.
      if (flag.stdin && text.includes("\uFFFD")) {
        throw usage(
          `${flagName(flag.name)} is not UTF-8. Convert it, or if U+FFFD is meant, use ${flagName(flag.name)}-stdin.`,
        );
      }
      return text;
    case "list":
      return text;
    case "number":
      if (/^[+-]?\d+(\.\d+)?$/.test(text)) return Number(text);
      throw usage(`${flagName(flag.name)} takes a number, not ${JSON.stringify(text)}.`);
    case "json":
      try {
        return parseJson(text);
      } catch (error) {
        // The parser quotes the text near the mistake, which may be a secret in --app-env.
        const where = /at position \d+/.exec(messageOf(error));
        const quotes = /^[[{][^"']*$/.test(text)
          ? ` If your shell drops double quotes, swap them with the single ones: "['a b']".`
          : "";
        throw usage(
          `${flagName(flag.name)} is not valid JSON${where ? ` ${where}` : ""}. ${flag.description}.${quotes}`,
        );
      }
  }
}
