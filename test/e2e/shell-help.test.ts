import { expect } from "vitest";
import type { Cli } from "../rig/cli.ts";
import { locate, output } from "../rig/programs.ts";
import { failure, test } from "./fixtures.ts";

interface Described {
  name: string;
  flags: { flag: string }[];
  input?: { properties: object };
}

test("--help-json gives the schemas of every command, or of some", async ({ cli }) => {
  const { commands } = await cli.ok<{ commands: Described[] }>(["--help-json"]);
  const help = String((await cli.start(["--help"]).outcome).stdout);
  expect(commands.length).toBe(help.split("Examples:\n")[1]?.trim().split("\n").length);
  expect(await cli.ok(["files", "upload", "--help-json"])).toMatchObject({
    commands: [
      {
        ...{ name: "files upload", tool: "files_upload", effect: "change" },
        flags: expect.arrayContaining([expect.objectContaining({ flag: "--overwrite", kind: "boolean" })]),
        input: { required: ["session", "local"], properties: { local: { type: "string" } } },
        output: { properties: { state: { enum: expect.arrayContaining(["completed"]) } } },
      },
    ],
  });
  expect(await cli.run(["teleport", "--help-json"])).toMatchObject(failure("usage", "teleport"));
});

test.for([
  ["screnshot", "screenshot"],
  ["files uplod", "upload"],
  ["files_upload --local a", "`files upload`"],
  ["files uplod --help", "upload"],
  ["clik --help-json", "click"],
  ["help clik", "click"],
  ["screenshot --max 5", "--max-width"],
  ["download", "`files download`"],
  ["apps list", "`linux apps list`"],
  ["double-click", "`click --count 2`"],
  ["click --obsevation o_1", "--observation"],
  ["screenshot --max_width 5", "--max-width"],
])("suggests what %s may have meant", async ([typed = "", meant], { cli }) => {
  expect(await cli.run(typed.split(" "))).toMatchObject(
    failure("usage", new RegExp(`Did you mean ${meant}\\?`)),
  );
});

test("names the commands of a group, and the true default of a time-out", async ({ cli }) => {
  expect(await cli.run(["profile", "delete"])).toMatchObject({
    error: { hint: expect.stringContaining("`profile remove`") },
  });
  expect(String((await cli.start(["help", "events"]).outcome).stdout)).toContain("give up (default: never)");
});

/** Each runs the shell's own completion function on the words of a line. */
const COMPLETERS = {
  bash: (line: string) =>
    `eval "$(cat)"; COMP_WORDS=(${line} ''); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _rdp_cli; printf '%s\\n' "\${COMPREPLY[@]}"`,
  zsh: (line: string) =>
    `compdef() { :; }; compadd() { print -l -- \${(P)2}; }; _files() { :; }; eval "$(cat)"; words=(${line} ''); CURRENT=$#words; _rdp_cli`,
  fish: (line: string) => `cat | source; complete -C '${line} '`,
};

async function complete(cli: Cli, shell: keyof typeof COMPLETERS, lines: string[]): Promise<string[][]> {
  const { stdout: input } = await cli.start(["completion", shell]).outcome;
  const offers = lines.map((line) =>
    output(locate(shell), ["-c", COMPLETERS[shell](line)], { input, env: cli.env, cwd: cli.home }),
  );
  return (await Promise.all(offers)).map((text) => text.toString().split(/\s+/).filter(Boolean).sort());
}

test.for(["bash", "zsh", "fish"] as const)(
  "completes commands, flags and values in %s",
  async (shell, { cli }) => {
    const lines = [
      "rdp-cli",
      "rdp-cli clipboard",
      "rdp-cli linux text --method keys",
      "rdp-cli click --x 1 --button",
      "rdp-cli screenshot --out",
    ];
    const [top, group, flags, values, files] = await complete(cli, shell, lines);
    expect(top).toEqual(expect.arrayContaining(["connect", "files", "mcp"]));
    expect(group).toEqual(["get", "set"]);
    expect(flags).toEqual(expect.arrayContaining(["--text", "--text-stdin", "--session"]));
    expect(values).toEqual(["left", "middle", "right"]);
    expect(files).not.toContain("--session");
  },
);
