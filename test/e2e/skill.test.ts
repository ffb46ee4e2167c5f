import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { CLI_PATH, type Cli } from "../rig/cli.ts";
import { start } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { test } from "./fixtures.ts";
import { BareClient } from "./viewer.ts";

const pageOf = async (cli: Cli) => String((await cli.start(["skill"]).outcome).stdout);

test("the skill page's commands do its task, run as they are written", async ({ cli, sshd }) => {
  const lines = [...(await pageOf(cli)).matchAll(/^rdp-cli (.*)/gm)].map(([, line]) => String(line));
  await writeFile(join(cli.folder, "report.txt"), "Draft report\n");
  const latest: Record<string, unknown> = {};
  let person: BareClient | undefined;
  for (const line of lines) {
    const words = line
      .replace("--host HOST", sshd.flags().join(" "))
      .replace("--session S", `--session ${latest.session}`)
      .replace("--observation O", `--observation ${latest.observation}`);
    const running = start("/bin/sh", ["-c", `"$0" ${words}`, CLI_PATH], { cwd: cli.folder, env: cli.env });
    if (line.includes("--condition control")) {
      person?.send({ type: "take_over" });
      await until(() => person?.status?.control.name === "human");
      person?.send({ type: "hand_back", note: "" });
    }
    const reply = JSON.parse(String((await running.outcome).stdout));
    expect(reply, line).toEqual({ ok: true, data: expect.anything() });
    Object.assign(latest, reply.data);
    if (line.startsWith("watch")) person = await BareClient.open(reply.data.url);
  }
  expect(await readFile(join(cli.folder, "result.txt"), "utf8")).toBe(
    "Final report\nApproved. 审核已完成。\n",
  );
  expect(latest).toMatchObject({ outcome: "handed_back", cleaned_up: true });
  expect(latest.matches).toHaveLength(1);
});

test("it begins as hosts expect, and the commands and flags in its prose exist", async ({ cli }) => {
  expect(await pageOf(cli)).toMatch(/^---\nname: rdp-cli\ndescription: .+\n---\n/);
  const { commands } = await cli.ok<{ commands: { name: string; flags: { flag: string; or?: string }[] }[] }>(
    ["--help-json"],
  );
  const prose = (await pageOf(cli)).replaceAll(/^```sh$.*?^```$/gms, "");
  for (const [, span = ""] of prose.matchAll(/`([^`]+)`/g)) {
    const name = /^rdp-cli (.*?)(?= --|$)/.exec(span)?.[1];
    const meant = commands.filter((command) => !name || command.name === name);
    expect(meant, span).not.toEqual([]);
    const known = ["--help", ...meant.flatMap(({ flags }) => flags.flatMap(({ flag, or }) => [flag, or]))];
    for (const flag of span.match(/--[a-z-]+/g) ?? []) expect(known, span).toContain(flag);
  }
});

test("it says what to do about every error that is thrown", async ({ cli }) => {
  const source = new URL("../../src/", import.meta.url);
  const files = (await readdir(source, { recursive: true })).filter((name) => name.endsWith(".ts"));
  const code = (await Promise.all(files.map((name) => readFile(new URL(name, source), "utf8")))).join();
  const thrown = new Set([...code.matchAll(/new RdpError\(\s*"(\w+)"/g)].map(([, name]) => name));
  expect(thrown).toContain("observation_stale");
  const page = await pageOf(cli);
  expect([...thrown].filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
