import { spawnSync } from "node:child_process";
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../e2e/fixtures.ts";

test("the log names a fault's place, never its message, and stays under 1 MiB", async () => {
  const path = join(await scratch(), "broker.log");
  const script = `
    import { logFault } from ${JSON.stringify(new URL("../../src/protocol/log.ts", import.meta.url))};
    for (let n = 0; n < 10000; n++) logFault("type", new TypeError("hunter2\\n    at hunter3 (typed.js:1:1)"));`;
  const args = ["--input-type=module", "--eval", script];
  expect(spawnSync(process.execPath, args, { stdio: ["ignore", "ignore", openSync(path, "a")] }).status).toBe(
    0,
  );
  const text = readFileSync(path, "utf8");
  expect(text).toMatch(/^\S+ type: TypeError \n +at /);
  expect(text).not.toContain("hunter");
  expect(text.length).toBeLessThanOrEqual(1024 * 1024);
});
