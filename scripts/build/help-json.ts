import { type CommandSummary, flagName, toolName } from "../../src/protocol/manifest.ts";
import { type CommandSchemas, standardSchema } from "../../src/protocol/schemas.ts";

/** What `--help-json` chooses from. */
export function renderHelpJson(commands: (CommandSummary & Partial<CommandSchemas>)[]): string {
  return JSON.stringify(
    commands.map(({ name, summary, example, effect, flags, input, output }) => ({
      ...{ name, summary, example, effect },
      flags: flags.map(({ name, kind, description, stdin }) => ({
        flag: flagName(stdin === "only" ? `${name}_stdin` : name),
        kind: stdin === "only" ? "boolean" : kind,
        description,
        ...(stdin === true && { or: flagName(`${name}_stdin`) }),
      })),
      ...(input &&
        output && { tool: toolName(name), input: standardSchema(input), output: standardSchema(output) }),
    })),
  );
}
