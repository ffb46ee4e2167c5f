import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { expect } from "vitest";
import type { Report } from "../flows/invoices.ts";
import { Agent } from "../rig/mcp.ts";
import { CHROMIUM_FLAGS, servePage } from "../rig/page.ts";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";
import { attachTo, toolError } from "./agents.ts";
import { openGedit, plainApp } from "./apps.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";
import { writeFlow } from "./flows.ts";

test("the gedit pack works as MCP tools, each with its own schema", async ({ connect, cli }) => {
  const [root, outside] = [await scratch(), await scratch()];
  await symlink(outside, join(root, "link"));
  await symlink(join(outside, "a.txt"), join(root, "link.txt"));
  const { session } = await openGedit(connect, "--linux-file-root", root);
  const agent = await owned(Agent.start(cli, ["--session", session.id, "--flows", "@gedit"]));
  const { tools } = await agent.client.listTools();
  expect(tools.find(({ name }) => name === "flow_gedit_save_as")?.inputSchema).toMatchObject({
    properties: { path: { type: "string" }, overwrite: { type: "boolean", default: false } },
    required: ["path"],
  });
  expect(await agent.run("flow_run", { file: "x.yaml" })).toMatchObject(toolError("policy_denied"));

  for (const path of [`../${basename(outside)}/a.txt`, "link/a.txt", "link.txt"])
    expect(await agent.run("flow_gedit_save_as", { path })).toMatchObject(toolError("path_outside_root"));
  for (const path of ["missing/a.txt", join(outside, "a.txt")])
    expect(await agent.run("flow_gedit_save_as", { path })).toMatchObject(toolError("not_found"));
  expect(await readdir(outside)).toEqual([]);

  const copy = join(root, "my copy [1].txt");
  await writeFile(copy, "old");
  await agent.ok("flow_gedit_append_line", { text: "" });
  await agent.ok("flow_gedit_append_line", { text: "cat, 猫, Cat, cat" });
  await agent.ok("flow_gedit_replace_all", { find: "cat", replacement: "dog" });
  const refused = await agent.run("flow_gedit_save_as", { path: "my copy [1].txt" });
  expect(refused).toMatchObject({ ...toolError("assertion_failed"), image: expect.any(Buffer) });
  expect(await readFile(copy, "utf8")).toBe("old");
  const saved = await agent.ok<Report>("flow_gedit_save_as", { path: "my copy [1].txt", overwrite: true });
  expect(saved.outputs).toEqual({ path: "my copy [1].txt" });
  expect(await readFile(copy, "utf8")).toBe("\n\ndog, 猫, Cat, dog\n");
});

test("an agent with the flow tools lists, calls and runs the shipped packs", async ({ connect, cli }) => {
  const [root, local] = [await scratch(), await scratch()];
  const { session } = await openGedit(connect, "--linux-file-root", root);
  const agent = await owned(
    Agent.start(cli, ["--session", session.id, "--tools", "flows", "--local-root", local]),
  );
  expect(await agent.ok("flow_list", { folder: "@gedit" })).toMatchObject({
    flows: [{ name: "gedit-append-line" }, { name: "gedit-replace-all" }, { name: "gedit-save-as" }],
    invalid: [],
  });
  const call = { do: "call", flow: "@gedit/append-line.yaml", with: { text: "mine" } };
  await writeFlow(cli, { steps: [call, { do: "files_stat", path: "." }] }, join(local, "own.json"));
  expect(await agent.run("flow_run", { file: "own.json" })).toMatchObject(toolError("policy_denied"));
  await agent.ok("flow_run", { file: "@gedit/save-as.yaml", params: { path: "a.txt" } });
  expect(await readFile(join(root, "a.txt"), "utf8")).toBe("\nmine\n");
});

test("the Chromium pack works through the SDK", { tags: "slow" }, async ({ connect }) => {
  const page = await owned(servePage("<title>Prices</title><h1>Price list</h1><p>Tea 3.50"));
  const session = await connect(...application(locate("chromium"), ...CHROMIUM_FLAGS, "about:blank"));
  const params = { url: page.url, expect: "Price list", path: "prices.html" };
  const [desktop, file] = [await attachTo(session), "@chromium/save-page.yaml"];
  await expect(desktop.flowRun({ file, params: { ...params, path: "../a.html" } })).rejects.toMatchObject({
    code: "path_outside_root",
  });
  const { steps, outputs } = await desktop.flowRun({ file, params });
  expect(steps.find((step) => step.do === "read")?.result).toMatchObject({ text: "Price list\nTea 3.50" });
  expect(outputs).toEqual({ path: "prices.html" });
  expect(await readFile(join(session.connected.file_root, "prices.html"), "utf8")).toContain("Tea 3.50");
});

test("a pack is listed with its bad files, and is not served with one", async ({ cli }) => {
  const folder = await scratch();
  await writeFlow(cli, { steps: [{ do: "key", keys: "a" }] }, join(folder, "good.JSON"));
  await writeFile(join(folder, "bad.yaml"), "version: 1\nname: bad\nsteps:\n  - do: clik\n");
  expect(await cli.ok(["flow", "list", folder])).toMatchObject({
    flows: [{ name: "test" }],
    invalid: [{ message: expect.stringContaining("bad.yaml:4:9") }],
    packs: ["@chromium", "@gedit"],
  });
  expect(await cli.run(["flow", "validate", join(folder, "bad.yaml")])).toMatchObject(
    failure("flow_invalid", "Did you mean `click`", { mistakes: [{ line: 4, column: 9 }] }),
  );
  const { status, stderr } = await cli.start(["mcp", "stdio", "--flows", folder]).outcome;
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining("bad.yaml:4:9")]);
});

test("an agent's flows keep to its session and its local root, whoever resumes them", async ({
  connect,
  cli,
}) => {
  const [session, other] = await Promise.all([connect(...plainApp()), connect(...plainApp())]);
  const outer = await scratch();
  const root = join(outer, "root");
  await mkdir(root);
  await writeFile(join(outer, "private.csv"), "name\nhidden\n");
  const outside = await writeFlow(cli, { steps: [{ do: "status" }] }, join(outer, "outside.json"));
  await symlink(outside, join(root, "link.json"));
  const agent = await owned(
    Agent.start(cli, ["--session", session.id, "--tools", "flows,files", "--local-root", root]),
  );
  const run = async (step: object, more?: object) => {
    await writeFlow(cli, { steps: [step] }, join(root, "own.json"));
    return agent.run("flow_run", { file: "own.json", ...more });
  };

  expect(await run({ do: "status" })).toMatchObject({ data: { state: "completed" } });
  for (const file of [outside, "link.json", "@gedit/../../package.json"])
    expect(await agent.run("flow_validate", { file })).toMatchObject(toolError("path_outside_root"));
  expect(await run({ do: "call", flow: "../outside.json" })).toMatchObject(toolError("flow_invalid"));
  expect(await run({ do: "resume", force: true })).toMatchObject(toolError("flow_invalid"));
  expect(await run({ do: "foreach", csv: "../private.csv", steps: [{ do: "status" }] })).toMatchObject(
    toolError("path_outside_root"),
  );
  for (const more of [{ session: other.id }, { profile: ["a"] }, { junit: "a.xml" }, { ledger: "new" }])
    expect(await run({ do: "status" }, more)).toMatchObject(toolError("policy_denied"));
  expect(await run({ do: "clipboard_get" })).toMatchObject(toolError("policy_denied"));
  const { run: foreign } = await other.ok<Report>("flow", "run", outside);
  expect(await agent.run("flow_status", { run: foreign })).toMatchObject(toolError("not_found"));
  expect(JSON.stringify(await agent.ok("flow_runs"))).not.toContain(foreign);

  const upload = await run({ do: "files_upload", local: "../private.csv", path: "taken" });
  expect(upload).toMatchObject(toolError("path_outside_root"));
  const id = String(upload.error?.details?.run);
  expect(await cli.run(["flow", "resume", "--run", id])).toMatchObject(failure("path_outside_root"));
  expect(await agent.run("flow_export", { run: id, out: "../x.csv" })).toMatchObject(
    toolError("path_outside_root"),
  );
});
