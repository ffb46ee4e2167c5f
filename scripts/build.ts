// Builds dist/broker.js, with the viewer's page in it, and dist/cli.cjs, and writes docs/reference.md from the command table.
import { createHash } from "node:crypto";
import { chmod, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type BuildOptions, build } from "esbuild";
import type { Manifest } from "../src/protocol/manifest.ts";
import type { Described } from "./build/describe.ts";
import { bundlePage } from "./build/page.ts";
import { renderReference } from "./build/reference.ts";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version } = JSON.parse(await readFile("package.json", "utf8"));

async function bundle(entry: string, options: BuildOptions): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    target: "node20.19",
    loader: { ".sh": "text" },
    ...options,
    write: false,
  });
  return outputFiles[0]?.text ?? "";
}

/** A command that starts meanwhile finds the old file or the new one, never half of one. */
async function replace(path: string, text: string, mode = 0o644): Promise<void> {
  const draft = `${path}.${process.pid}`;
  await writeFile(draft, text);
  await chmod(draft, mode);
  await rename(draft, path);
}

async function describeCommands(): Promise<Described[]> {
  // The table imports a shell script, which only a bundle can do.
  const path = `dist/describe-${process.pid}.js`;
  await writeFile(path, await bundle("scripts/build/describe.ts", { format: "esm", packages: "external" }));
  try {
    return (await import(pathToFileURL(path).href)).described;
  } finally {
    await rm(path);
  }
}

const page = await bundlePage();
const bundleBroker = (id: string): Promise<string> =>
  bundle("src/broker/main.ts", {
    format: "esm",
    packages: "external",
    define: { BUILD: JSON.stringify({ version, build: id }), VIEWER_PAGE: JSON.stringify(page) },
  });

await mkdir("dist", { recursive: true });
await mkdir("docs", { recursive: true });
const id = createHash("sha256")
  .update(await bundleBroker(""))
  .digest("hex")
  .slice(0, 16);
const commands = await describeCommands();
const manifest: Manifest = {
  version,
  build: id,
  commands: commands.map(({ fields: _, ...summary }) => summary),
};

// The CLI starts once for every step that an agent takes. One minified CommonJS file starts soonest.
const commanderLicence = await readFile("node_modules/commander/LICENSE", "utf8");
const cli = await bundle("src/cli/main.ts", {
  format: "cjs",
  minify: true,
  define: { MANIFEST_JSON: JSON.stringify(JSON.stringify(manifest)) },
  banner: { js: "#!/usr/bin/env node" },
  footer: { js: `/* This file includes commander.\n\n${commanderLicence}*/` },
});

await replace("dist/broker.js", await bundleBroker(id));
await replace("dist/cli.cjs", cli, 0o755);
await replace("docs/reference.md", renderReference(commands));
