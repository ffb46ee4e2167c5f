import { describe, expect, it } from "vitest";
import { z } from "zod";
import { admit } from "../../src/commands/agent-limits.ts";
import type { Call } from "../../src/commands/call.ts";
import { localPath, outPath } from "../../src/commands/fields.ts";
import { callerPath } from "../../src/protocol/caller-paths.ts";
import type { ToolGroup } from "../../src/protocol/limits.ts";
import { scratch } from "../e2e/fixtures.ts";

async function admitted(shape: z.ZodRawShape, given: object, toolGroup: ToolGroup = "core") {
  const path = await scratch();
  const localRoot = { path, alias: path, allowsDotFiles: false, offLimits: [] };
  const caller = { cwd: "/", umask: 0o022, env: {} };
  const call = {
    caller,
    limits: { groups: ["core", toolGroup], choosesHosts: false, localRoot, maxImageSide: 1280 },
  } as unknown as Call;
  const args = await admit({ name: "new", toolGroup, input: z.strictObject(shape) }, call, { ...given });
  return { args: args as Record<string, string>, caller, path };
}

describe("a command or flag that is added later", () => {
  it("is closed to agents if its group is none, or one that does not exist", async () => {
    for (const group of ["none", "hosts", "novel", undefined])
      await expect(admitted({}, {}, (group ?? null) as ToolGroup), group).rejects.toMatchObject({
        code: "policy_denied",
      });
  });

  it("cannot use a plain string as a local path", async () => {
    const { args, caller, path } = await admitted(
      { file: z.string(), fine: localPath },
      { file: "/etc/hostname", fine: "a" },
    );
    expect(() => callerPath(caller, String(args.file))).toThrow("may not name a local path");
    expect(callerPath(caller, String(args.fine))).toBe(`${path}/a`);
  });

  it("has a local path held to the root at any depth", async () => {
    const steps = z.array(z.object({ image: localPath.optional() }));
    await expect(admitted({ steps }, { steps: [{}, { image: "../x" }] })).rejects.toMatchObject({
      code: "path_outside_root",
    });
  });

  it.each([
    ["optional", outPath.optional().describe("A file"), "a.png"],
    ["with a default", outPath.default("b.png"), "a.png"],
    ["nested", z.array(z.object({ out: outPath })), [{ out: "a.png" }]],
  ])("stays the operator's when it is %s", async (_, flag, value) => {
    await expect(admitted({ flag }, { flag: value })).rejects.toMatchObject({ code: "policy_denied" });
  });
});
