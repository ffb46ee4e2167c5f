import { cp, mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { scratch, test } from "../e2e/fixtures.ts";
import { output, start } from "../rig/programs.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** A user's project with the tarball in it, and no more of our packages than it would get. */
async function install(): Promise<string> {
  const [project, source] = [await scratch(), await scratch()];
  // From a copy with no scripts, since npm would build again under the other tests' feet.
  await writeFile(join(source, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  for (const name of manifest.files) await cp(join(ROOT, name), join(source, name), { recursive: true });
  const env = { PATH: process.env.PATH, HOME: source };
  const tarball = (await output("npm", ["pack", "--offline", "--silent"], { cwd: source, env }))
    .toString()
    .trim();
  await mkdir(join(project, "node_modules/rdp-cli"), { recursive: true });
  await output("tar", [
    "-xf",
    join(source, tarball),
    "-C",
    join(project, "node_modules/rdp-cli"),
    "--strip-components=1",
  ]);
  for (const name of [...Object.keys(manifest.dependencies), "@types/node", "@anthropic-ai/sdk", "openai"]) {
    await mkdir(dirname(join(project, "node_modules", name)), { recursive: true });
    await symlink(join(ROOT, "node_modules", name), join(project, "node_modules", name));
  }
  await writeFile(join(project, "package.json"), '{"type":"module"}');
  return project;
}

test("the packed package runs, and its types fit the examples and Anthropic's and OpenAI's own", async ({
  cli,
}) => {
  const project = await install();
  await cp(join(ROOT, "examples"), project, { recursive: true });
  await cp(join(ROOT, "test/sdk/published-types.ts"), join(project, "published-types.ts"));
  const files = (await readdir(project)).filter((name) => name.endsWith(".ts"));
  const strictly = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "--types", "node"];
  const { status, stdout } = await start(join(ROOT, "node_modules/.bin/tsc"), [...strictly, ...files], {
    cwd: project,
  }).outcome;
  expect({ status, errors: stdout.toString() }).toEqual({ status: 0, errors: "" });

  const program = 'import { createClient } from "rdp-cli"; console.log(await createClient().sessions());';
  const options = { cwd: project, env: cli.env };
  expect(String(await output(process.execPath, ["--input-type=module", "-e", program], options))).toBe(
    "{ sessions: [] }\n",
  );
  const path = join(project, "node_modules/rdp-cli", manifest.bin["rdp-cli"]);
  expect(String(await output(path, ["skill"], options))).toBe(await readFile(join(ROOT, "SKILL.md"), "utf8"));
  expect(await cli.start(["mcp", "stdio"], { path }).outcome).toMatchObject({ status: 0, stderr: "" });
});
