import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { auditPaths } from "../../src/audit/chain.ts";
import { AuditLog } from "../../src/audit/log.ts";
import { verifyLog } from "../../src/audit/verify.ts";
import { fc } from "../seeded.ts";

const folder = mkdtempSync("/tmp/rig-audit-");
afterAll(() => rmSync(folder, { recursive: true }));

const ENTRIES = 6;
let logs = 0;

function written() {
  const id = `s_${++logs}`;
  const paths = auditPaths(folder, id);
  const log = AuditLog.create(paths, id);
  const heads = Array.from({ length: ENTRIES }, (_, index) => {
    log.write({ type: "action", text: `é\n"hash":"${index}"}` });
    return readFileSync(paths.head);
  });
  const bytes = readFileSync(paths.log);
  const lines = bytes.toString().match(/.*\n/g) as string[];
  const verdictOn = (content: string | Buffer) => {
    writeFileSync(paths.log, content);
    return verifyLog(paths, id);
  };
  return { id, paths, bytes, lines, heads, verdictOn };
}

test("any changed byte is found", async () => {
  const { bytes, verdictOn } = written();
  expect(await verdictOn(bytes)).toMatchObject({ entries: ENTRIES, tornLines: 0, flaw: undefined });
  await fc.assert(
    fc.property(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), async (at, flips) => {
      const changed = Buffer.from(bytes);
      changed[at] = (bytes[at] as number) ^ flips;
      expect((await verdictOn(changed)).flaw).toBeDefined();
    }),
  );
});

test("every removal, swap, repeat and cut is named", async () => {
  const { bytes, lines, verdictOn } = written();
  for (const [at, line] of lines.entries()) {
    const problem = at === ENTRIES - 1 ? "cut_off" : "removed";
    expect((await verdictOn(lines.toSpliced(at, 1).join(""))).flaw?.problem).toBe(problem);
    expect((await verdictOn(lines.toSpliced(at, 0, line).join(""))).flaw?.problem).toBe("reordered");
    for (const [other, otherLine] of lines.slice(0, at).entries())
      expect((await verdictOn(lines.with(at, otherLine).with(other, line).join(""))).flaw?.problem).toBe(
        "reordered",
      );
  }
  for (let length = 0; length < bytes.length; length += 7)
    expect((await verdictOn(bytes.subarray(0, length))).flaw?.problem).toBe("cut_off");
});

test("a crash at any byte of an entry is no tampering, before the next broker writes or after", async () => {
  const { id, paths, bytes, lines, heads, verdictOn } = written();
  const start = bytes.length - Buffer.byteLength(lines.at(-1) as string);
  for (let length = start + 1; length <= bytes.length; length++) {
    writeFileSync(paths.head, heads.at(-2) as Buffer);
    const verdict = { tornLines: length < bytes.length ? 1 : 0, flaw: undefined };
    expect(await verdictOn(bytes.subarray(0, length)), `at ${length - start}`).toMatchObject(verdict);
    new AuditLog(paths).write({ type: "new_broker" });
    expect((await verifyLog(paths, id)).flaw, `at ${length - start}`).toBeUndefined();
  }
});

test("writing on does not heal a log that was cut, and another session's log does not pass", async () => {
  const { id, paths, lines } = written();
  expect((await verifyLog(paths, "s_other")).flaw?.problem).toBe("edited");
  writeFileSync(paths.log, lines.slice(0, 3).join(""));
  new AuditLog(paths).write({ type: "new_broker" });
  expect((await verifyLog(paths, id)).flaw).toMatchObject({ problem: "removed", line: 4 });
  rmSync(paths.head);
  writeFileSync(paths.log, lines.join(""));
  expect((await verifyLog(paths, id)).flaw?.problem).toBe("no_head");
});
