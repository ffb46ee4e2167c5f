import { readdir, readFile } from "node:fs/promises";

/** A comment with the licence of each package that some of these files belong to. */
export async function licencesOf(inputs: string[]): Promise<string> {
  const folders = new Set(
    inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  let comments = "";
  for (const folder of folders) {
    const file = (await readdir(folder)).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} is bundled, and has no licence file.`);
    const text = (await readFile(`${folder}/${file}`, "utf8")).replaceAll("*/", "* /");
    comments += `/* This file includes ${folder.replace(/^.*node_modules\//, "")}.\n\n${text}*/\n`;
  }
  return comments;
}
