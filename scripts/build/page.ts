import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { build } from "esbuild";

/** The viewer as one file, which loads in one request, and the hashes that let its script and style run. */
export async function bundlePage(): Promise<{ html: string; script: string; style: string }> {
  const [template, script, style] = await Promise.all([
    readFile("web/index.html", "utf8"),
    bundle("web/main.ts"),
    bundle("web/style/main.css"),
  ]);
  const html = template
    .replace("<!-- style -->", () => `<style>${style}</style>`)
    .replace("<!-- script -->", () => `<script>${script}</script>`);
  return { html, script: hashOf(script), style: hashOf(style) };
}

async function bundle(entry: string): Promise<string> {
  const target = ["chrome123", "firefox125", "safari17.5"];
  const { outputFiles } = await build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    target,
    write: false,
  });
  return outputFiles[0]?.text ?? "";
}

function hashOf(text: string): string {
  return `sha256-${createHash("sha256").update(text).digest("base64")}`;
}
