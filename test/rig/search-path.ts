import { mkdir, readdir, symlink } from "node:fs/promises";
import { join } from "node:path";

/** Fills `folder` so that, as a PATH, it has every program in /usr/bin but these. */
export async function pathWithout(folder: string, ...programs: string[]): Promise<string> {
  await mkdir(folder, { recursive: true });
  const kept = (await readdir("/usr/bin")).filter((name) => !programs.includes(name));
  await Promise.all(kept.map((name) => symlink(join("/usr/bin", name), join(folder, name))));
  return folder;
}
