import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { Agent } from "../rig/mcp.ts";
import { locate } from "../rig/programs.ts";
import { toolError } from "./agents.ts";
import { plainApp } from "./apps.ts";
import { owned, scratch, test } from "./fixtures.ts";

const denied = toolError("policy_denied");
const outside = toolError("path_outside_root");

async function fill(folder: string, ...names: string[]) {
  for (const name of names) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), name);
  }
  return folder;
}

const filesIn = async (folder: string) => (await readdir(folder, { recursive: true })).sort();

test("a pinned agent cannot connect, disconnect, resume, take over or reach another session", async ({
  cli,
  connect,
}) => {
  const [mine, other] = await Promise.all([connect(...plainApp()), connect(...plainApp())]);
  const agent = await owned(Agent.start(cli, ["--session", mine.id, "--tools", "all"]));
  const { tools } = await agent.client.listTools();
  for (const { name } of tools)
    expect(await agent.run(name, { session: other.id }), name).toMatchObject(denied);
  expect(JSON.stringify(tools)).not.toContain('"session"');

  expect(await agent.run("exec", { argv: ["true"] })).toMatchObject(denied);

  await agent.ok("pause");
  for (const name of [
    "connect",
    "disconnect",
    "sessions",
    "resume",
    "reconnect",
    "viewer_revoke",
    "broker_stop",
    "events",
    "doctor",
    "linux_targets",
    "linux_end",
    "profile_save",
  ]) {
    expect(tools.map((tool) => tool.name)).not.toContain(name);
    expect(await agent.run(name), name).toMatchObject(denied);
  }
  expect(await mine.status()).toMatchObject({ state: "connected", control: "paused" });
  expect(await agent.ok("watch", { view_only: false })).toMatchObject({ view_only: true });
  expect(await agent.run("watch", { port: 8080 })).toMatchObject(denied);

  await cli.ok(["disconnect", "--session", mine.id, "--force"]);
  expect(JSON.stringify(await agent.run("status"))).toContain(
    "Only the user can run `connect` or `sessions`.",
  );
});

test("an agent that is not pinned chooses no host or program without --allow-connect, and forces no resume", async ({
  cli,
}) => {
  const [agent, trusted] = await Promise.all([
    owned(Agent.start(cli, ["--tools", "all"])),
    owned(Agent.start(cli, ["--allow-connect"])),
  ]);
  const wish = { local: true, application: locate("xlogo") };
  for (const args of [
    wish,
    { profile: "work", linux_file_root: cli.folder },
    { profile: "work", allow_exec: true },
  ])
    expect(await agent.run("connect", args)).toMatchObject(denied);
  expect(await agent.ok("sessions")).toMatchObject({ sessions: [] });
  expect(JSON.stringify(await agent.run("connect"))).toContain("profile is required");
  expect(JSON.stringify(await agent.run("connect", { profil: "work" }))).toContain(
    "has no profil. Did you mean profile?",
  );

  const { session } = await trusted.ok("connect", wish);
  expect(await agent.run("resume", { session, force: true })).toMatchObject(denied);
  expect(await agent.ok("disconnect", { session, force: true })).toMatchObject({ cleaned_up: true });
});

test("holds local paths to the working folder, less its dot-files", async ({ cli, connect }) => {
  const [root, work, elsewhere] = await Promise.all([scratch(), scratch(), scratch()]);
  await fill(work, "report.txt", ".env", "project/notes.txt", "project/.git/config");
  await fill(elsewhere, "key");
  await fill(root, "result/data.txt", "result/.bashrc");
  await symlink(elsewhere, join(work, "link"));
  await symlink("../.env", join(work, "project/innocent"));
  const session = await connect(...plainApp(), "--linux-file-root", root);
  const agent = await owned(Agent.start(cli, ["--session", session.id, "--tools", "all"], { cwd: work }));

  const key = join(elsewhere, "key");
  for (const local of [
    key,
    `../${key.slice(5)}`,
    "link/key",
    ".env",
    "project/.git/config",
    "project/innocent",
    "~/key",
  ]) {
    expect(await agent.run("files_upload", { local, path: "taken" }), local).toMatchObject(outside);
    expect(
      await agent.run("files_download", { local, path: "result/data.txt", overwrite: true }),
      local,
    ).toMatchObject(outside);
    for (const name of ["clipboard_set", "find", "click"])
      expect(await agent.run(name, { image: local }), `${name} ${local}`).toMatchObject(outside);
    const condition = { condition: "element", image: local };
    for (const [name, args] of [
      ["wait", condition],
      ["wait", { any: [condition] }],
      ["key", { keys: "a", until: condition }],
    ] as const)
      expect(await agent.run(name, args), `${name} ${local}`).toMatchObject(outside);
  }
  expect(await readFile(key, "utf8")).toBe("key");

  await agent.ok("files_upload", { local: "report.txt", wait: true });
  expect(await agent.ok("files_upload", { local: "project", wait: true })).toMatchObject({
    skipped_total: 2,
  });
  expect(await agent.ok("files_download", { path: "result", local: "got", wait: true })).toMatchObject({
    skipped_total: 1,
  });
  expect(await filesIn(join(root, "project"))).toEqual(["notes.txt"]);
  expect(await filesIn(join(work, "got"))).toEqual(["data.txt"]);
  expect(existsSync(join(root, "taken"))).toBe(false);

  // A tool that is hinted to be read-only writes no file.
  for (const name of ["screenshot", "wait", "clipboard_get", "click"])
    expect(await agent.run(name, { out: "report.txt" }), name).toMatchObject(denied);
  expect(await readFile(join(work, "report.txt"), "utf8")).toBe("report.txt");
});

test("a batch's steps are held to the same tools, session and local root, before the first one runs", async ({
  cli,
  connect,
}) => {
  const [root, work, elsewhere] = await Promise.all([scratch(), scratch(), scratch()]);
  await Promise.all([fill(root, "kept.txt"), fill(work, "report.txt"), fill(elsewhere, "key")]);
  const session = await connect(...plainApp(), "--linux-file-root", root, "--allow-exec");
  const agent = await owned(Agent.start(cli, ["--session", session.id], { cwd: work }));
  const upload = { do: "files_upload", local: "report.txt", wait: true };
  const observation = await agent.observe();
  for (const [step, refusal] of [
    [{ do: "files_remove", path: "kept.txt" }, denied],
    [{ do: "exec", argv: ["true"] }, denied],
    [{ do: "screenshot", out: "report.txt" }, denied],
    [{ do: "files_upload", local: join(elsewhere, "key") }, outside],
    [{ do: "disconnect" }, toolError("usage")],
    [{ do: "status", session: "s_other" }, toolError("usage")],
  ])
    expect(
      await agent.run("batch", { observation, steps: [upload, step] }),
      JSON.stringify(step),
    ).toMatchObject(refusal);
  expect(await filesIn(root)).toEqual(["kept.txt"]);
  await agent.ok("batch", { observation, steps: [upload] });
  expect(await filesIn(root)).toEqual(["kept.txt", "report.txt"]);
});

test("refuses local paths in or above the home folder until --local-root is given, and SSH's and its own files always", async ({
  cli,
  connect,
}) => {
  await fill(cli.home, "letter.txt", ".notes", ".ssh/id_ed25519");
  const session = await connect(...plainApp(), "--linux-file-root", await scratch());
  const start = (cwd: string, ...flags: string[]) =>
    owned(Agent.start(cli, ["--session", session.id, ...flags], { cwd }));
  const [inHome, above, given] = await Promise.all([
    start(cli.home),
    start("/"),
    start("/", "--local-root", cli.folder),
  ]);
  const upload = (agent: Agent, local: string) => agent.run("files_upload", { local, wait: true });

  for (const agent of [inHome, above]) {
    expect(await upload(agent, join(cli.home, "letter.txt"))).toMatchObject(
      toolError("path_outside_root", { hint: expect.stringContaining("--local-root") }),
    );
  }
  for (const local of ["home/letter.txt", "~/.notes"])
    expect(await upload(given, local)).toMatchObject({ ok: true });
  for (const local of ["~/.ssh/id_ed25519", "run/broker.log", "data"])
    expect(await upload(given, local), local).toMatchObject(outside);
});
