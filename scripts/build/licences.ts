import { readdir, readFile } from "node:fs/promises";

/** A comment with the licence of each package that some of these files belong to. */
export async function licencesOf(inputs: string[]): Promise<string> {
  const copied = await Promise.all(inputs.filter((path) => path.endsWith(".mjs")).map(copiedInto));
  const folders = new Set(
    [...inputs, ...copied.flat()].flatMap(
      (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
    ),
  );
  let comments = "";
  for (const folder of folders) {
    const text = (await licenceOf(folder)).replaceAll("*/", "* /");
    comments += `/* This file includes ${folder.replace(/^.*node_modules\//, "")}.\n\n${text}*/\n`;
  }
  return comments;
}

/**
 * The MCP library is a bundle itself, which marks what it took from other packages but leaves out their licences.
 * fastify brings the same packages. A part that opens with a notice of its own keeps that.
 */
async function copiedInto(path: string): Promise<string[]> {
  const marks = (await readFile(path, "utf8")).matchAll(/^\/\/#region .*\/(node_modules\/.+)\n(?!\/\*!)/gm);
  return Array.from(marks, ([, original = ""]) => original);
}

async function licenceOf(folder: string): Promise<string> {
  const file = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
  if (file) return readFile(`${folder}/${file}`, "utf8");
  const { license, author } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  if (!license || !author) throw new Error(`${folder} is bundled, and states no licence.`);
  return `It is by ${author.name ?? author}, under the ${license} licence, and comes with no licence file.\n`;
}
