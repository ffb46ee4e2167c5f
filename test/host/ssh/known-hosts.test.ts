import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { fingerprint, judge, keysFor, knownName } from "../../../src/host/ssh/known-hosts.ts";
import { fc } from "../../seeded.ts";

const folder = mkdtempSync("/tmp/rig-known-hosts-");
afterAll(() => rmSync(folder, { recursive: true }));
const keygen = (...args: string[]) => spawnSync("ssh-keygen", args, { encoding: "utf8" });

const [ours, theirs] = ["ours", "theirs"].map((name) => {
  keygen("-q", "-t", "ed25519", "-N", "", "-C", "", "-f", `${folder}/${name}`);
  const line = readFileSync(`${folder}/${name}.pub`, "utf8").trim();
  return { line, key: Buffer.from(line.split(" ")[1], "base64") };
});
const verdict = (text: string, port = 22) =>
  judge(
    ours.key,
    keysFor(knownName("Build.example", port), text, "file"),
    port === 22 ? [] : keysFor("build.example", text, "file"),
  );

test("the fingerprint is the one that ssh-keygen prints", () => {
  expect(keygen("-lf", `${folder}/ours.pub`).stdout.split(" ")[1]).toBe(fingerprint(ours.key));
});

test("host patterns match exactly the names that ssh-keygen finds", async () => {
  const pattern = fc.tuple(
    fc.constantFrom("", "", "!"),
    fc.string({ unit: fc.constantFrom(..."abA.*?"), minLength: 1, maxLength: 4 }),
  );
  const name = fc.string({ unit: fc.constantFrom(..."ab."), minLength: 1, maxLength: 4 });
  await fc.assert(
    fc.property(
      fc.array(fc.array(pattern, { minLength: 1, maxLength: 3 }), { minLength: 10, maxLength: 20 }),
      name,
      (lines, host) => {
        const text = lines
          .map((patterns) => `${patterns.map((parts) => parts.join("")).join(",")} ${ours.line}\n`)
          .join("");
        writeFileSync(`${folder}/patterns`, text);
        const found = keygen("-F", host, "-f", `${folder}/patterns`).stdout.matchAll(/found: line (\d+)/g);
        expect(keysFor(host, text, "file").map(({ source }) => source)).toEqual(
          [...found].map(([, line]) => `file:${line}`),
        );
      },
    ),
    { numRuns: 60 },
  );
});

test("hashed names match, with and without a port", () => {
  writeFileSync(`${folder}/hashed`, `[build.example]:2222 ${ours.line}\n`);
  keygen("-H", "-f", `${folder}/hashed`);
  const hashed = readFileSync(`${folder}/hashed`, "utf8");
  expect(hashed).toMatch(/^\|1\|/);
  expect(verdict(hashed, 2222).kind).toBe("trusted");
  expect(verdict(hashed, 22).kind).toBe("unknown");
});

test.each([
  [
    "CRLF, tabs, comments and blank lines",
    `# hosts\r\n\r\n  BUILD.example\t${ours.line} note\r\n`,
    22,
    "trusted",
  ],
  [
    "an old key beside the new one",
    `build.example ${theirs.line}\nbuild.example ${ours.line}`,
    22,
    "trusted",
  ],
  ["another key", `build.example ${theirs.line}`, 22, "changed"],
  ["a line that is commented out", `#build.example,build.example ${ours.line}`, 22, "unknown"],
  ["a certificate authority", `@cert-authority build.example ${ours.line}`, 22, "unknown"],
  ["a damaged key", "build.example ssh-ed25519 AAAA", 22, "unknown"],
  ["a revocation after the key", `build.example ${ours.line}\n@revoked * ${ours.line}`, 22, "revoked"],
  ["another key's revocation", `@revoked * ${theirs.line}`, 22, "unknown"],
  ["the bare name, on another port", `build.example ${ours.line}`, 2222, "trusted"],
  ["another key under the bare name", `build.example ${theirs.line}`, 2222, "unknown"],
  [
    "the bare name, when the port has its own key",
    `build.example ${ours.line}\n[build.example]:2222 ${theirs.line}`,
    2222,
    "changed",
  ],
])("%s", (_, text, port, expected) => {
  expect(verdict(text, port).kind).toBe(expected);
});
