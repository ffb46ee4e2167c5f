import { chmodSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { openRuntimeFolder, runtimeFolder } from "../../src/protocol/runtime-folder.ts";

const scratch = mkdtempSync("/tmp/rig-runtime-");
afterAll(() => rmSync(scratch, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

test("shells that differ in TMPDIR and XDG_RUNTIME_DIR find the same broker", () => {
  const first = runtimeFolder(undefined);
  vi.stubEnv("TMPDIR", scratch);
  vi.stubEnv("XDG_RUNTIME_DIR", scratch);
  expect(runtimeFolder(undefined)).toBe(first);
  expect(runtimeFolder(scratch)).toBe(scratch);
});

test("the folder is made private, and one that others can write to is refused", () => {
  expect(statSync(openRuntimeFolder(`${scratch}/new`)).mode & 0o777).toBe(0o700);
  mkdirSync(`${scratch}/open`);
  chmodSync(`${scratch}/open`, 0o777);
  expect(() => openRuntimeFolder(`${scratch}/open`)).toThrow("Other users can write");
});

test("a path too long for a socket is refused, not cut short", () => {
  expect(() => openRuntimeFolder(`${scratch}/${"x".repeat(100)}`)).toThrow("too long");
});
