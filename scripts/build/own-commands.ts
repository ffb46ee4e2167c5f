import { DEFAULT_MAX_SIDE } from "../../src/protocol/image-size.ts";
import { TOOL_GROUPS } from "../../src/protocol/limits.ts";
import type { CommandSummary, Flag } from "../../src/protocol/manifest.ts";

const flag = (name: string, kind: Flag["kind"], placeholder: string, description: string): Flag => ({
  ...{ name, kind, placeholder, description },
  stdin: false,
});

const groups = Object.keys(TOOL_GROUPS).filter((group) => !["core", "sessions", "none"].includes(group));

const COMPLETION_EXAMPLES = {
  bash: "source <(rdp-cli completion bash)",
  zsh: "source <(rdp-cli completion zsh)",
  fish: "rdp-cli completion fish | source",
};

/** The commands that the CLI carries out itself, without the broker. */
export const OWN_COMMANDS: CommandSummary[] = [
  {
    name: "mcp stdio",
    summary: "Serve the commands as MCP tools, on standard input and output",
    example: "rdp-cli mcp stdio --session s_7k2m9q --local-root ./work --tools files,windows",
    effect: "admin",
    flags: [
      flag("session", "string", "id", "Pin the agent to this session; RDPCLI_SESSION by default"),
      flag("tools", "list", "groups", `More tools, with commas: ${groups.join(", ")}, or all`),
      flag(
        "flows",
        "list",
        "folder",
        "Offer each flow in this folder, or in @PACK, as a tool; may be repeated",
      ),
      flag(
        "local_root",
        "string",
        "path",
        "The folder that local paths are held to (default: the working folder, less dot-files)",
      ),
      flag(
        "allow_connect",
        "boolean",
        "",
        "Let the agent choose hosts, programs and file roots, which is as strong as a shell",
      ),
      flag(
        "max_image_side",
        "number",
        "pixels",
        `Scale larger images down to this (default: ${DEFAULT_MAX_SIDE})`,
      ),
      flag(
        "full_schemas",
        "boolean",
        "",
        "List every argument and reply field in full, at several times the tokens",
      ),
      flag(
        "plain_results",
        "boolean",
        "",
        "Leave out structuredContent, for a host that shows it in place of images",
      ),
    ],
  },
  {
    name: "skill",
    summary: "Print the page that teaches an agent to use rdp-cli from a shell",
    example: "rdp-cli skill",
    effect: "admin",
    flags: [],
    prints: "../SKILL.md",
  },
  ...Object.entries(COMPLETION_EXAMPLES).map(
    ([shell, example]): CommandSummary => ({
      name: `completion ${shell}`,
      summary: `Print the script that completes commands and flags in ${shell}`,
      example,
      effect: "admin",
      flags: [],
      prints: `completion.${shell}`,
    }),
  ),
];
