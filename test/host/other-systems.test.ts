import { posix, win32 } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, toAscii } from "../../src/cli/json.ts";
import { localBoundary } from "../../src/files/local-root.ts";
import { nameJudge, nativePath, toPosixPath } from "../../src/host/local/names.ts";
import { isPlainWord } from "../../src/host/ssh/platform.ts";
import { describeCaller } from "../../src/protocol/caller.ts";
import { checkInProfile } from "../../src/protocol/runtime-folder.ts";

test.for([
  ["C:\\Users\\ann\\a b.txt", "/C:/Users/ann/a b.txt", "C:\\Users\\ann\\a b.txt"],
  ["d:/work/", "/D:/work/", "D:\\work"],
  ["C:\\", "/C:", "C:\\"],
  ["\\\\nas\\team\\a", "/\\\\nas\\team/a", "\\\\nas\\team\\a"],
  ["\\\\?\\C:\\a", "/C:/a", "C:\\a"],
  ["\\\\?\\UNC\\nas\\team\\a", "/\\\\nas\\team/a", "\\\\nas\\team\\a"],
] as const)("the Windows path %s has one POSIX form, which leads back to it", ([given, spelled, native]) => {
  expect(toPosixPath(given, "win32")).toBe(spelled);
  expect(toPosixPath(spelled, "win32")).toBe(spelled);
  expect(nativePath(spelled, "win32")).toBe(native);
});

const UNFIT = ["a:b", "CON", "nul.txt", "com1 .log", "..\\up", "dot.", "space ", "what?", "a\nb", 'a"b'];

test.for(UNFIT)("on Windows, %j is left out of a folder and refused as a target", (name) => {
  expect(nameJudge("win32")(`in/${name}`)).toBe("Windows cannot hold its name");
  expect(() => nativePath(`/C:/in/${name}`, "win32")).toThrow("Windows");
  expect(nameJudge("darwin")(`in/${name}`)).toBeUndefined();
});

test("a name from the host that Windows takes stays in its folder", async () => {
  const name = fc.string({ unit: fc.constantFrom(..."aC:\\. "), minLength: 1, maxLength: 6 });
  await fc.assert(
    fc.property(name, (given) => {
      fc.pre(nameJudge("win32")(given) === undefined);
      const { dir, base } = win32.parse(win32.resolve(nativePath(posix.join("/C:/in", given), "win32")));
      expect([dir, base]).toEqual(["C:\\in", given]);
    }),
  );
});

test("of names that a system takes for one, only the first is kept", () => {
  const names = ["Notes", "notes", "console", "\u00e9", "e\u0301", "maße", "masse"];
  const leftOut = (platform: NodeJS.Platform) => names.filter(nameJudge(platform));
  expect(leftOut("linux")).toEqual([]);
  expect(leftOut("win32")).toEqual(["notes"]);
  expect(leftOut("darwin")).toEqual(["notes", "e\u0301", "masse"]);
});

test("no other spelling of ~/.ssh is part of an agent's local root", () => {
  const boundary = (path: string, platform: NodeJS.Platform) =>
    localBoundary({ path, alias: path, allowsDotFiles: true, offLimits: [`${path}/.ssh`] }, platform);
  const refused = ({ path, excludes }: ReturnType<typeof boundary>) =>
    [".ssh", ".SSH", ".ßh", "SSH~1", "notes~", ".sshd"].filter((name) =>
      excludes?.(`${path}/${name}/config`),
    );
  expect(refused(boundary("/home/ann", "linux"))).toEqual([".ssh"]);
  expect(refused(boundary("/Users/ann", "darwin"))).toEqual([".ssh", ".SSH", ".ßh"]);
  expect(refused(boundary("C:\\Users\\ann", "win32"))).toEqual([".ssh", ".SSH", "SSH~1"]);
});

test("on Windows, the runtime folder must be in the user's profile", () => {
  checkInProfile("c:\\users\\ANN\\run", "C:\\Users\\ann");
  for (const folder of ["C:\\Temp", "C:\\Users\\anna", "D:\\Users\\ann", "\\\\nas\\team"])
    expect(() => checkInProfile(folder, "C:\\Users\\ann"), folder).toThrow("Other users");
});

test("a caller on Windows has its variables in one case, and uploads that others cannot write to", () => {
  expect(describeCaller({ Path: "C:\\bin", ProgramData: "C:\\D", API_KEY: "k" }, "win32")).toMatchObject({
    umask: 0o022,
    env: { PATH: "C:\\bin", PROGRAMDATA: "C:\\D" },
  });
  expect(describeCaller({ API_KEY: "k" }, "win32").env).not.toHaveProperty("API_KEY");
});

test("a host's name cannot name a variable to cmd.exe", () => {
  expect([isPlainWord("%TOKEN%.example", "win32"), isPlainWord("fe80::1%eth0", "linux")]).toEqual([
    false,
    true,
  ]);
});

test("JSON in single quotes, or in ASCII, says the same", async () => {
  expect(parseJson(String.raw`['a b','it\'s','C:\\','\u0022']`)).toEqual(["a b", "it's", "C:\\", '"']);
  await fc.assert(
    fc.property(fc.array(fc.string({ unit: "binary" })), (words) => {
      const ascii = toAscii(JSON.stringify(words));
      expect([Buffer.byteLength(ascii), parseJson(ascii)]).toEqual([ascii.length, words]);
    }),
  );
});
