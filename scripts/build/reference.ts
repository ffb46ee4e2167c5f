import { flagName } from "../../src/protocol/manifest.ts";
import type { Described } from "./describe.ts";

const INTRODUCTION = `# Command reference

<!-- \`npm run build\` writes this page from the command table in src/commands. -->

Every command also takes \`--timeout-ms\` (default: 30000). [Replies and errors](replies.md) explains the
envelope around the fields below.
`;

export function renderReference(commands: Described[]): string {
  const row = (...cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  const table = (head: string[], rows: string[]): string[] =>
    rows.length > 0 ? [row(...head), row(...head.map(() => "---")), ...rows, ""] : [];

  const sections = commands.map((command, index) => {
    const flags = command.flags
      .filter(({ name }) => name !== "timeout_ms")
      .map(({ name, kind, placeholder, description, stdin }) => {
        const flag = `\`${flagName(name)}${kind === "boolean" ? "" : ` ${placeholder}`}\``;
        return row(stdin ? `${flag} or \`${flagName(name)}-stdin\`` : flag, description);
      });
    const twin = commands
      .slice(0, index)
      .find(({ fields }) => fields.length > 3 && JSON.stringify(fields) === JSON.stringify(command.fields));
    const fields = command.fields.map(({ name, type, description }) => row(`\`${name}\``, type, description));
    return [
      `## ${command.name}\n`,
      `${command.summary}.\n`,
      `\`\`\`sh\n${command.example}\n\`\`\`\n`,
      ...table(["Flag", "Meaning"], flags),
      ...(twin
        ? [`It replies as \`${twin.name}\` does.\n`]
        : table(["Reply field", "Type", "Meaning"], fields)),
    ].join("\n");
  });
  return [INTRODUCTION, ...sections].join("\n");
}
