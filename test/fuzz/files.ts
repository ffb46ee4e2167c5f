import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll } from "vitest";

export const folder = mkdtempSync("/tmp/rig-fuzz-");
afterAll(() => rmSync(folder, { recursive: true }));

export const caller = { cwd: folder, umask: 0o22, env: { HOME: folder, RDPCLI_DATA_DIR: folder } };

/** Puts an input in a file, and gives its path. */
export function saved(name: string, input: Buffer | string): string {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, input);
  return path;
}
