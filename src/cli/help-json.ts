import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RdpError } from "../protocol/errors.ts";

/** What `--help-json` gives for the commands that begin with `words`. */
export function schemasOf(words: string[]): { commands: object[] } {
  const all: { name: string }[] = JSON.parse(readFileSync(join(__dirname, "help.json"), "utf8"));
  const commands = all.filter(({ name }) => words.every((word, index) => word === name.split(" ")[index]));
  if (commands.length > 0) return { commands };
  throw new RdpError("usage", `There is no command \`${words.join(" ")}\`.`, "See `rdp-cli --help`.");
}
