import { cp, mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { owned, scratch } from "../e2e/fixtures.ts";
import { test } from "../e2e/viewer.ts";
import { canvasPixels } from "../rig/browser.ts";
import { Cli } from "../rig/cli.ts";
import { countColours } from "../rig/pixels.ts";
import { locate, output, start } from "../rig/programs.ts";
import { application, Session } from "../rig/session.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Runs programs as a user would whose machine has Node, npm and git, and no compiler, make or Python. */
async function bareMachine() {
  const home = await scratch();
  for (const name of ["node", "npm", "git", "sh", "sed", "basename", "uname"])
    await symlink(locate(name), join(home, name));
  const env = {
    PATH: home,
    HOME: home,
    // The cache goes by the registry's address.
    npm_config_registry: String(await output("npm", ["config", "get", "registry"])).trim(),
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const run = async (cwd: string, program: string, ...args: string[]) =>
    String(await output(program, args, { cwd, env })).trim();
  return { home, run };
}
type Machine = Awaited<ReturnType<typeof bareMachine>>;

async function tarball({ home, run }: Machine): Promise<string> {
  // Without scripts, since npm would build again under the other tests' feet.
  return join(
    home,
    await run(ROOT, "npm", "pack", "--ignore-scripts", "--silent", "--pack-destination", home),
  );
}

/** A repository of the working tree, so that what is not yet committed is tested too. */
async function gitUrl({ home, run }: Machine): Promise<string> {
  const folder = join(home, "rdp-cli.git");
  const git = (...args: string[]) => run(ROOT, "git", `--git-dir=${folder}`, "--work-tree=.", ...args);
  await run(home, "git", "init", "--bare", folder);
  await git("add", "--all");
  await git("-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "--message=All");
  return `git+file://${folder}`;
}

async function typeErrors(project: string): Promise<string> {
  for (const name of ["@types/node", "@anthropic-ai/sdk", "openai"]) {
    await mkdir(dirname(join(project, "node_modules", name)), { recursive: true });
    await symlink(join(ROOT, "node_modules", name), join(project, "node_modules", name));
  }
  await cp(join(project, "node_modules/rdp-cli/examples"), project, { recursive: true });
  await cp(join(ROOT, "test/sdk/published-types.ts"), join(project, "published-types.ts"));
  const files = (await readdir(project)).filter((name) => name.endsWith(".ts"));
  const strictly = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "--types", "node"];
  const tsc = start(join(ROOT, "node_modules/.bin/tsc"), [...strictly, ...files], { cwd: project });
  const { status, stdout, stderr } = await tsc.outcome;
  return status === 0 ? "" : `status ${status}: ${stdout}${stderr}`;
}

test.for([
  { from: "the tarball", make: tarball },
  { from: "a git URL", make: gitUrl },
])(
  "installed from $from with no compiler, it edits a file, and has the viewer, the skill, MCP and the SDK",
  { timeout: 120_000 },
  async ({ make }, { sshd, visit }) => {
    const [machine, project] = [await bareMachine(), await scratch()];
    // `npm run setup` fills it. npm builds inside its cache, so there the build would find all of our own packages.
    await cp(join(ROOT, "node_modules/.cache/npm"), join(machine.home, ".npm"), { recursive: true });
    await writeFile(join(project, "package.json"), '{"type":"module"}');
    await machine.run(project, "npm", "install", "--no-audit", await make(machine));
    expect(await readFile(join(project, "package-lock.json"), "utf8")).not.toContain("hasInstallScript");
    const path = join(project, "node_modules/.bin/rdp-cli");
    const cli = await owned(Cli.create({ PATH: machine.home }, path));

    await writeFile(join(cli.folder, "note.txt"), "");
    const gedit = application(locate("gedit"), "--standalone", "note.txt");
    const session = await owned(Session.connect(cli, [...sshd.flags(), ...gedit, "--upload", "note.txt"]));
    await session.act("click", "--role", "textbox");
    await session.act("type", "--text", "审核已完成。");
    await session.act("click", "--name", "Save", "--until", '{"condition":"file","path":"note.txt"}');
    await session.ok("files", "download", "--path", "note.txt", "--local", "result.txt", "--wait");
    expect(await readFile(join(cli.folder, "result.txt"), "utf8")).toBe("审核已完成。\n");
    // Scaling takes sharp, the one native library.
    expect(await session.screenshot("--max-width", 640)).toMatchObject({ width: 640, height: 400 });
    const { page } = await visit(session);
    await expect.poll(async () => countColours(await canvasPixels(page))).toBeGreaterThan(50);

    expect(await machine.run(project, path, "skill")).toContain("## Look, act, verify");
    expect(await cli.start(["mcp", "stdio"]).outcome).toMatchObject({ status: 0, stderr: "" });
    const program = 'import { createClient } from "rdp-cli"; console.log(await createClient().sessions());';
    expect(String(await output("node", ["-e", program], { cwd: project, env: cli.env }))).toContain(
      session.id,
    );
    expect(await typeErrors(project)).toBe("");
  },
);

test("the tarball has every file and heading that its pages link to, and the licences of what it bundles", async () => {
  const machine = await bareMachine();
  await output("tar", ["-xf", await tarball(machine), "-C", machine.home]);
  const folder = join(machine.home, "package");
  const files = await readdir(folder, { recursive: true });
  const read = (name: string) => readFile(join(folder, name), "utf8");
  for (const name of files.filter((file) => file.endsWith(".md"))) {
    const links = (await read(name)).matchAll(/\]\(([\w./-]+)[#)]/g);
    const targets = Array.from(links, ([, link]) => join(dirname(name), String(link)).replace(/\/$/, ""));
    expect(
      targets.filter((target) => !files.includes(target)),
      name,
    ).toEqual([]);
    for (const [, page, anchor] of (await read(name)).matchAll(/\]\(([\w./-]*)#([^)]+)\)/g)) {
      const headings = (await read(page ? join(dirname(name), page) : name)).match(/(?<=^#+ ).+/gm) ?? [];
      const anchors = headings.map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      expect(anchors, `${name} links to ${page}#${anchor}`).toContain(anchor);
    }
  }
  for (const [name, library] of [
    ["cli.cjs", "commander"],
    ["broker.js", "ssh2"],
    ["viewer-framework.js", "fastify"],
    ["mcp.js", "ajv"],
  ])
    expect(await read(`dist/${name}`)).toMatch(new RegExp(`includes ${library}\\.[^*]+Copyright`));
});
