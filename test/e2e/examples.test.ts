import { once } from "node:events";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import type { Cli } from "../rig/cli.ts";
import { start } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { openXterm, plainApp } from "./apps.ts";
import { scratch, test } from "./fixtures.ts";

const EXAMPLES = fileURLToPath(new URL("../../examples", import.meta.url));

const run = (cli: Cli, [name, ...args]: string[], env?: object) =>
  start(process.execPath, [join(EXAMPLES, String(name)), ...args], {
    cwd: cli.folder,
    env: { ...cli.env, ...env },
  });

async function printedBy(program: ReturnType<typeof run>): Promise<string> {
  const { status, stdout, stderr } = await program.outcome;
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout.toString();
}

/** Stands in for a model's API, with these replies in turn. */
async function serveModel(...replies: object[]) {
  const requests: unknown[] = [];
  const server = createServer(async (request, response) => {
    const reply = replies[requests.push(await json(request)) - 1];
    response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test("every example has a test here", async () => {
  const source = await readFile(fileURLToPath(import.meta.url), "utf8");
  for (const name of await readdir(EXAMPLES)) expect(source).toContain(`["${name}"`);
});

test("edit-file adds its line", async ({ cli, sshd }) => {
  await cli.ok(["profile", "save", "--name", "work", ...sshd.flags(), "--linux-file-root", await scratch()]);
  await writeFile(join(cli.folder, "report.txt"), "Draft\n");
  expect(await printedBy(run(cli, ["edit-file.ts", "work", "report.txt", "result.txt"]))).toContain(
    "Saved 25 bytes",
  );
  expect(await readFile(join(cli.folder, "result.txt"), "utf8")).toBe("Draft\n审核已完成。\n");
  expect(await cli.ok(["sessions"])).toEqual({ sessions: [] });
});

test("follow-events reports until the session ends", async ({ cli, connect }) => {
  const session = await connect(...plainApp());
  const following = run(cli, ["follow-events.ts", session.id]);
  await until(() => following.printed().stdout.includes("Window present: xlogo"));
  await session.ok("pause");
  await session.stop();
  expect(await printedBy(following)).toMatch(/connected\..*Control: paused\..*ended\./s);
});

test("anthropic-loop and openai-loop do what a model says, through the vendors' own clients", {
  tags: "slow",
}, async ({ cli, connect }) => {
  const { session, received } = await openXterm(connect);
  const use = (name: string, input: object) => ({
    content: [{ type: "tool_use", id: name, toolset_name: "computer", name, input }],
  });
  const claude = await serveModel(use("screenshot", {}), use("type", { text: "Grüße " }), {
    content: [{ type: "text", text: "Done." }],
  });
  const call = (id: string, action: object) => ({
    id,
    object: "response",
    output: [{ type: "computer_call", call_id: id, actions: [action] }],
  });
  const gpt = await serveModel(
    call("r1", { type: "screenshot" }),
    call("r2", { type: "type", text: "世界" }),
    {
      object: "response",
      output: [{ type: "message", content: [{ type: "output_text", text: "Done." }] }],
    },
  );
  const env = {
    RDPCLI_SESSION: session.id,
    ...{
      ANTHROPIC_BASE_URL: claude.url,
      ANTHROPIC_API_KEY: "none",
      OPENAI_BASE_URL: gpt.url,
      OPENAI_API_KEY: "none",
    },
  };
  expect(await printedBy(run(cli, ["anthropic-loop.ts", "model", "Greet"], env))).toBe("Done.\n");
  expect(await printedBy(run(cli, ["openai-loop.ts", "model", "Greet"], env))).toBe("Done.\n");
  await expect.poll(received).toBe("Grüße 世界");
  expect(claude.requests[1]).toMatchObject({
    messages: [{}, {}, { content: [{ tool_use_id: "screenshot", content: [{ type: "image" }] }] }],
  });
  expect(gpt.requests[2]).toMatchObject({
    previous_response_id: "r2",
    input: [{ call_id: "r2", output: { type: "computer_screenshot" } }],
  });
});
