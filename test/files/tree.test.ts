import { expect, test } from "vitest";
import { survey } from "../../src/files/source.ts";
import { removeTree } from "../../src/files/tree.ts";
import type { FileSystem } from "../../src/host/file-system.ts";

const never = new AbortController().signal;
const stat = { type: "directory", size: 0, mode: 0o700, modifiedMs: 0, uid: 0, gid: 0 } as const;
const batch = Array.from({ length: 1000 }, (_, index) => ({ ...stat, name: `${index}` }));

test.for([
  [
    "copied",
    (files: FileSystem) => survey(files, { relative: "", path: "/top", stat }, { path: "/" }, never),
  ],
  ["removed", (files: FileSystem) => removeTree(files, "/top", "directory", never)],
] as const)("a tree of many large folders is refused by its total before it is %s", async ([, work]) => {
  let listed = 0;
  async function* list(path: string) {
    for (let batches = path === "/top" ? 1 : 100; batches > 0; batches--) {
      listed += batch.length;
      yield batch;
    }
  }
  await expect(work({ list } as unknown as FileSystem)).rejects.toMatchObject({ code: "limit_exceeded" });
  expect(listed).toBeLessThan(700_000);
});
