// Builds dist/: the broker with the viewer's page in it, and from the command table the CLI, the MCP server,
// the SDK and the completions. It also writes docs/reference.md and flow.schema.json.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmod, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { type BuildOptions, build, type Plugin } from "esbuild";
import type { Manifest } from "../src/protocol/manifest.ts";
import { renderCompletions } from "./build/completions.ts";
import { renderHelpJson } from "./build/help-json.ts";
import { licencesOf } from "./build/licences.ts";
import { OWN_COMMANDS } from "./build/own-commands.ts";
import { bundlePage } from "./build/page.ts";
import { renderReference } from "./build/reference.ts";
import { renderSdkCommands } from "./build/sdk-commands.ts";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version, dependencies, engines } = JSON.parse(await readFile("package.json", "utf8"));

async function bundle(entry: string, options: BuildOptions): Promise<string> {
  const { outputFiles, metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    platform: "node",
    target: "node26",
    loader: { ".sh": "text" },
    ...options,
    write: false,
    metafile: true,
  });
  const code = (outputFiles[0]?.text ?? "") + (await licencesOf(Object.keys(metafile.inputs)));
  // V8 keeps the source, at two bytes a character if a single one needs that. esbuild leaves such in patterns.
  return code.replaceAll(
    /[\u0100-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A command that starts meanwhile finds the old file or the new one, never half of one. */
async function replace(path: string, text: string, mode = 0o644): Promise<void> {
  const draft = `${path}.${process.pid}`;
  await writeFile(draft, text);
  await chmod(draft, mode);
  await rename(draft, path);
}

async function describeCommands(): Promise<typeof import("./build/describe.ts")> {
  // The table imports a shell script, which only a bundle can do.
  const path = `dist/describe-${process.pid}.js`;
  await writeFile(path, await bundle("scripts/build/describe.ts", { format: "esm", packages: "external" }));
  try {
    return await import(pathToFileURL(path).href);
  } finally {
    await rm(path);
  }
}

// Loading a library's files one by one would double the time that the first command waits. Only native parts stay
// out: sharp, and those that ssh2 looks for and does without.
const withLibraries: BuildOptions = {
  format: "esm",
  external: [...Object.keys(dependencies), "cpu-features", "*.node"],
  minifyWhitespace: true,
  banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
};
const frameworkApart: Plugin = {
  name: "framework-apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/framework\.ts$/ }, () => ({ path: "./viewer-framework.js", external: true })),
};

const page = await bundlePage();
const bundleBroker = (id: string): Promise<string> =>
  bundle("src/broker/main.ts", {
    ...withLibraries,
    plugins: [frameworkApart],
    define: { BUILD: JSON.stringify({ version, build: id }), VIEWER_PAGE: JSON.stringify(page) },
  });

await mkdir("dist", { recursive: true });
await mkdir("docs", { recursive: true });
const id = createHash("sha256")
  .update(await bundleBroker(""))
  .digest("hex")
  .slice(0, 16);
const { described, eventSchema, steps, flowSchema } = await describeCommands();
const commands = [...described, ...OWN_COMMANDS.map((command) => ({ ...command, fields: [] }))];
const manifest: Manifest = {
  version,
  build: id,
  commands: [
    ...described.map(({ name, summary, example, effect, flags }) => ({
      name,
      summary,
      example,
      effect,
      flags,
    })),
    ...OWN_COMMANDS,
  ],
};

const oldestNode = Number(engines.node.replace(">=", ""));
const refuseOldNode = `if (parseInt(process.versions.node) < ${oldestNode}) {
  console.error("rdp-cli needs Node ${oldestNode} or later, and this is " + process.version + ".");
  process.exit(1);
}`;
// The CLI starts once for every step that an agent takes. One minified CommonJS file starts soonest.
const cli = await bundle("src/cli/main.ts", {
  format: "cjs",
  minify: true,
  define: { MANIFEST_JSON: JSON.stringify(JSON.stringify(manifest)) },
  banner: { js: `#!/usr/bin/env node\n"use strict";\n${refuseOldNode}` },
});
// With its library inside it, the server starts sooner and the package installs less.
const table = { version, commands: described.map(({ flags: _, fields: __, ...schemas }) => schemas) };
const mcp = await bundle("src/mcp/main.ts", {
  format: "esm",
  minify: true,
  define: { TABLE_JSON: JSON.stringify(JSON.stringify(table)) },
});
await replace("src/sdk/commands.generated.ts", renderSdkCommands(described, eventSchema, steps));
await rm("dist/types", { recursive: true, force: true });
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "scripts/build/tsconfig.sdk.json"], {
  stdio: "inherit",
});

await replace(
  "dist/ocr-worker.js",
  await bundle("src/perception/ocr/worker.ts", { format: "esm", packages: "external" }),
);
await replace("dist/viewer-framework.js", await bundle("src/viewer/framework.ts", withLibraries));
await replace("dist/broker.js", await bundleBroker(id));
await replace("dist/build-id", id);
await replace("dist/cli.cjs", cli, 0o755);
await replace("dist/mcp.js", mcp);
await replace("dist/sdk.js", await bundle("src/sdk/index.ts", { format: "esm" }));
await replace("dist/help.json", renderHelpJson(commands));
for (const [shell, script] of Object.entries(renderCompletions(commands)))
  await replace(`dist/completion.${shell}`, script);
await replace("flow.schema.json", `${JSON.stringify(flowSchema, null, 1)}\n`);
await replace("docs/reference.md", renderReference(commands));
