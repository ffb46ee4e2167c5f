import { cp, mkdir, readdir, readFile, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { Engine, PACKAGES } from "../../src/perception/ocr/engine.ts";
import tools from "../../tools/package.json" with { type: "json" };
import { CLI_PATH, Cli } from "../rig/cli.ts";
import { appFile } from "../rig/forms.ts";
import { titleBarJob } from "../rig/ocr-job.ts";
import { processesUsing } from "../rig/processes.ts";
import { locate, output } from "../rig/programs.ts";
import { application, Session } from "../rig/session.ts";
import { failure, owned, scratch, test } from "./fixtures.ts";

const DIST = dirname(CLI_PATH);
const MODULES = join(DIST, "../node_modules");

test("an install without the engine names the command that adds it, and then finds it there", {
  tags: "slow",
}, async () => {
  const [install, cli] = [await scratch(), await owned(Cli.create())];
  await cp(DIST, join(install, "dist"), { recursive: true });
  await cp(join(DIST, "../package.json"), join(install, "package.json"));
  const link = async (folder: string, names: string[]) => {
    await mkdir(join(folder, "node_modules"), { recursive: true });
    for (const name of names) await symlink(join(MODULES, name), join(folder, "node_modules", name));
  };
  const engine = ["onnxruntime-node", "@gutenye"];
  await link(
    install,
    (await readdir(MODULES)).filter((name) => !engine.includes(name)),
  );
  const terminal = application(locate("xterm"), "-e", "/bin/sh", "-c", "echo Ready to go; exec cat");
  const path = join(install, "dist/cli.cjs");
  const session = await owned(Session.connect(cli, ["--local", ...terminal], { path }));
  const wait = () => cli.run(session.args("wait", "--condition", "text", "--text", "ready to go"), { path });

  const folder = join(String(cli.env.RDPCLI_DATA_DIR), "ocr");
  const refused = await wait();
  expect(refused).toMatchObject(failure("unsupported", "OCR engine"));
  expect(refused.error?.hint).toContain(
    `npm install --ignore-scripts --prefix '${folder}' ${PACKAGES.join(" ")}`,
  );
  const tested = Object.entries(tools.devDependencies).map(([name, version]) => `${name}@${version}`);
  expect(tested).toEqual(expect.arrayContaining(PACKAGES));

  const run = (on: Session, ...words: string[]) => cli.run(on.args(...words), { path });
  expect(await run(session, "find", "--name", "Ready")).toMatchObject(failure("unsupported", "OCR engine"));
  expect((await run(session, "screenshot", "--annotate")).data?.note).toContain("npm install");

  // An app with a tree needs none.
  const question = application(locate("zenity"), "--question", "--text", "Ship 10 boxes?");
  const asked = await owned(Session.connect(cli, ["--local", ...question], { path }));
  const waitFor = (...flags: string[]) => run(asked, "wait", "--condition", ...flags);
  const byTree = { data: { found: { source: "accessibility" } } };
  expect(await waitFor("element", "--name", "Yes", "--role", "button")).toMatchObject(byTree);
  expect(await waitFor("text", "--text", "10 BOXES")).toMatchObject(byTree);
  expect(await waitFor("text", "--text", "0 boxes", "--absent")).toMatchObject({ ok: true });
  expect(await run(asked, "find", "--text", "crates")).toMatchObject({ data: { matches: [] } });

  await link(folder, engine);
  expect(await wait()).toMatchObject({ data: { found: { text: "Ready to go", source: "ocr" } } });
});

test("the worker starts on first use, outlives a cancelled job, is replaced if killed, and ends when idle", async () => {
  const folder = await scratch();
  const engine = new Engine(join(DIST, "ocr-worker.js"), 1000);
  const job = await titleBarJob();
  const read = async (signal = new AbortController().signal) =>
    (await engine.read(job, folder, signal)).flatMap(({ phrases }) => phrases.map(({ text }) => text));
  const workers = async () => (await processesUsing(folder)).map(({ pid }) => pid);

  expect(await workers()).toEqual([]);
  const killed = expect(read()).rejects.toThrow("SIGKILL");
  await expect.poll(workers).toHaveLength(1);
  process.kill(Number((await workers())[0]), "SIGKILL");
  await killed;

  await expect(read(AbortSignal.timeout(50))).rejects.toThrow();
  const started = await workers();
  expect(await read()).toContain("Save");
  expect(await workers()).toEqual(started);
  await expect.poll(workers).toEqual([]);
});

test("the worker opens no socket and leaves no file, although its runtime has telemetry", async () => {
  const [home, log] = [await scratch(), join(await scratch(), "calls")];
  // With a network of its own that leads nowhere, a worker that does try reaches nobody.
  const cutOff = ["--map-root-user", "--net"];
  const traced = [
    locate("strace"),
    "--follow-forks",
    "--seccomp-bpf",
    "--trace=socket,execve",
    "-s",
    "999",
    "-o",
    log,
  ];
  const said = await output(
    locate("unshare"),
    [...cutOff, ...traced, process.execPath, appFile("ocr-once.ts")],
    {
      cwd: home,
      env: { HOME: home, TMPDIR: home, ORT_DISABLE_TELEMETRY: "0" },
    },
  );
  expect(said.toString()).toContain("Save");
  const calls = await readFile(log, "utf8");
  expect(calls).toContain("ocr-worker.js");
  expect(calls).not.toContain("socket(");
  expect(await readdir(home, { recursive: true })).toEqual([]);
});
