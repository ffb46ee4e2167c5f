import { type CommandSummary, type Flag, flagName } from "../../src/protocol/manifest.ts";
import type { Described, Field } from "./describe.ts";

const INTRODUCTION = `# Command reference

<!-- \`npm run build\` writes this page from the command table in src/commands. -->

Every command that reaches the broker also takes \`--timeout-ms\`: 30000 by default, and none for \`handoff\`, \`events\`, flows and \`--wait\`.
[Replies and errors](replies.md) explains the envelope around the fields below.
`;

const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

export function renderReference(commands: (CommandSummary & Pick<Described, "fields">)[]): string {
  const inputs = commands.filter(({ effect }) => effect === "input");
  const inEvery = <T>(lists: T[][]): T[] =>
    (lists[0] ?? []).filter((item) => lists.every((list) => list.some((other) => same(item, other))));
  const shared = {
    flags: inEvery(inputs.map(({ flags }) => flags)),
    fields: inEvery(inputs.map(({ fields }) => fields)),
  };

  const sections = commands.map((command, index) => {
    const isInput = command.effect === "input";
    const own = <T>(all: T[], common: T[]): T[] =>
      all.filter((item) => !isInput || !common.some((other) => same(item, other)));
    const twin = commands
      .slice(0, index)
      .find(({ fields }) => !isInput && fields.length > 3 && same(fields, command.fields));
    return [
      `## ${command.name}\n`,
      `${command.summary}.${isInput ? " It is [input](#all-input)." : ""}\n`,
      `\`\`\`sh\n${command.example}\n\`\`\`\n`,
      ...flagTable(own(command.flags, shared.flags)),
      ...(twin ? [`It replies as \`${twin.name}\` does.\n`] : fieldTable(own(command.fields, shared.fields))),
    ].join("\n");
  });
  const allInput = [
    "## All input\n",
    "Every input command has these too. The fields other than `dispatched` come with `--until` and `--out`.\n",
    ...flagTable(shared.flags),
    ...fieldTable(shared.fields),
  ].join("\n");
  return [INTRODUCTION, ...sections, allInput].join("\n");
}

function flagTable(flags: Flag[]): string[] {
  const rows = flags
    .filter(({ name }) => name !== "timeout_ms")
    .map(({ name, kind, placeholder, description, stdin, positional }) => {
      const flag = `\`${flagName(name)}${kind === "boolean" ? "" : ` ${placeholder}`}\``;
      if (positional) return [`\`${name.toUpperCase()}\` or ${flag}`, description];
      if (stdin === "only") return [`\`${flagName(name)}-stdin\``, description];
      return [stdin ? `${flag} or \`${flagName(name)}-stdin\`` : flag, description];
    });
  return table(["Flag", "Meaning"], rows);
}

function fieldTable(fields: Field[]): string[] {
  return table(
    ["Reply field", "Type", "Meaning"],
    fields.map(({ name, type, description }) => [`\`${name}\``, type, description]),
  );
}

function table(head: string[], rows: string[][]): string[] {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 ? [...[head, head.map(() => "---"), ...rows].map(line), ""] : [];
}
