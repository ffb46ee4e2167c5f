import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { findCookie, writeAuthority } from "../../../src/desktop/x11/xauthority.ts";
import { fc } from "../../seeded.ts";

const folder = mkdtempSync("/tmp/rig-xauthority-");
afterAll(() => rmSync(folder, { recursive: true }));
const cookie = (byte: number) => Buffer.alloc(16, byte);

function written(...entries: [string, Buffer][]): Buffer {
  writeFileSync(`${folder}/file`, "");
  for (const [name, secret] of entries)
    execFileSync("xauth", ["-f", `${folder}/file`, "add", name, ".", secret.toString("hex")]);
  return readFileSync(`${folder}/file`);
}

test("in a home folder that machines share, the cookie of this machine and display wins", () => {
  const file = written(["other/unix:1", cookie(1)], ["desk/unix:10", cookie(2)], ["desk/unix:1", cookie(3)]);
  expect(findCookie(file, 1, "desk")).toEqual(cookie(3));
  expect(findCookie(file, 10, "renamed")).toEqual(cookie(2));
  expect(findCookie(file, 0, "desk")).toBeUndefined();
});

test("xauth reads the file that we write", () => {
  writeFileSync(`${folder}/ours`, writeAuthority(cookie(7)));
  expect(`${execFileSync("xauth", ["-n", "-f", `${folder}/ours`, "list"])}`).toContain(
    `MIT-MAGIC-COOKIE-1  ${"07".repeat(16)}`,
  );
});

test("a file that is cut short, or is something else, has no cookie", async () => {
  const file = writeAuthority(cookie(7));
  for (let length = 0; length < file.length; length++)
    expect(findCookie(file.subarray(0, length), 0, "desk")).toBeUndefined();
  await fc.assert(
    fc.property(
      fc.uint8Array({ max: 3, size: "medium" }),
      (bytes) => findCookie(Buffer.from(bytes), 0, "desk") === undefined,
    ),
  );
});
