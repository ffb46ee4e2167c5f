import { randomBytes } from "node:crypto";
import { chmod, readdir, rm, stat, symlink, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { output } from "../rig/programs.ts";
import {
  DIRECTIONS,
  modeOf,
  openRoot,
  ROUTES,
  readTree,
  shown,
  type TransferStatus,
  writeTree,
} from "./file-roots.ts";
import { AWKWARD, failure, test } from "./fixtures.ts";

interface Page {
  entries: { name: string }[];
  total: number;
  next: string | null;
}

const THEN = new Date("2019-03-04T05:06:07Z");

describe.for(ROUTES)("$route", ({ flags }) => {
  test("a file keeps its bytes, time and mode, and replaces another only when told to", async ({
    connect,
  }) => {
    const { session, going } = await openRoot(connect, ...flags);
    for (const direction of DIRECTIONS) {
      const { from, to, copy } = going(direction);
      const [source, target] = [join(from, direction), join(to, direction)];
      const content = randomBytes(3_000_001);
      await writeFile(source, content, { mode: 0o700 });
      await utimes(source, THEN, THEN);
      expect(await session.ok(...copy(direction), "--wait")).toMatchObject({
        state: "completed",
        bytes_done: content.length,
        bytes_total: content.length,
        remote_path: direction === "upload" ? target : source,
      });
      expect(await readTree(to)).toEqual({ [direction]: shown(content) });
      expect([await modeOf(target), (await stat(target)).mtime]).toEqual([0o700, THEN]);

      await writeFile(source, "second");
      await chmod(target, 0o640);
      expect(await session.run(...copy(direction))).toMatchObject(failure("already_exists", target));
      expect(await readTree(to)).toEqual({ [direction]: shown(content) });
      await session.ok(...copy(direction), "--overwrite", "--wait");
      expect([await readTree(to), await modeOf(target)]).toEqual([{ [direction]: "second" }, 0o640]);
      await Promise.all([rm(source), rm(target)]);
    }
  });

  test("a folder of awkward names goes there and back, and merges only with --overwrite", async ({
    connect,
  }) => {
    const { session, root, local, going } = await openRoot(connect, ...flags);
    const tree = {
      "-rf": "dash",
      "报告 📎/a\nb": "newline",
      [AWKWARD]: "quotes",
      empty: "",
      "a/b/hollow/": "",
    };
    await writeTree(join(local, "-work"), tree);
    await chmod(join(local, "-work/-rf"), 0o500);
    await utimes(join(local, "-work/a"), THEN, THEN);
    await session.ok(...going("upload").copy("-work"), "--wait");
    expect(await readTree(join(root, "-work"))).toEqual(tree);

    const back = going("download").copy("-work", "back");
    await session.ok(...back, "--wait");
    expect(await readTree(join(local, "back"))).toEqual(tree);
    expect([await modeOf(join(local, "back/-rf")), (await stat(join(local, "back/a"))).mtime]).toEqual([
      0o500,
      THEN,
    ]);

    await writeTree(join(local, "back"), { "a/mine": "kept", empty: "old" });
    await writeTree(join(root, "-work"), { "a/new/file": "added" });
    expect(await session.run(...back)).toMatchObject(failure("already_exists"));
    await session.ok(...back, "--overwrite", "--wait");
    expect(await readTree(join(local, "back"))).toEqual({ ...tree, "a/mine": "kept", "a/new/file": "added" });
  });

  test("no command reaches outside the root, and a link that stays inside works", async ({ connect }) => {
    const { session, around, root, local } = await openRoot(connect, ...flags);
    await writeTree(around, { "root-2/secret": "secret", "root/in/file": "inside", "local/mine": "mine" });
    await symlink("../../root-2", join(root, "in/out"));
    await symlink(join(around, "root-2/new"), join(root, "dangling"));
    await symlink(join(root, "in"), join(root, "inside"));
    const before = await readTree(around);

    const attempts = [
      ["list", "--path", ".."],
      ["list", "--path", "inside/out"],
      ["stat", "--path", join(around, "root-2/secret")],
      ["mkdir", "--path", "dangling/deep"],
      ["remove", "--path", "in/out/secret"],
      ["move", "--path", "in/file", "--to", "in/out/file"],
      ["move", "--path", "../root-2/secret", "--to", "secret"],
      ["download", "--path", "missing/../in/out/secret", "--local", join(local, "got")],
      ["upload", "--path", "dangling", "--local", join(local, "mine"), "--overwrite"],
    ];
    for (const attempt of attempts) {
      expect(await session.run("files", ...attempt), attempt.join(" ")).toMatchObject(
        failure("path_outside_root"),
      );
    }
    expect(await readTree(around)).toEqual(before);

    await session.ok(
      "files",
      "upload",
      "--local",
      join(local, "mine"),
      "--path",
      join(root, "inside/mine"),
      "--wait",
    );
    expect(await readTree(root)).toMatchObject({ "in/mine": "mine" });
    await session.ok("files", "remove", "--path", "in", "--recursive");
    expect([await readdir(root), await readTree(join(around, "root-2"))]).toEqual([
      ["dangling", "inside"],
      { secret: "secret" },
    ]);
  });

  test("a folder's links and FIFOs neither leak nor hang, and what is left out is named", async ({
    connect,
  }) => {
    const { session, around, going } = await openRoot(connect, ...flags);
    await writeTree(around, { "outside/secret": "secret" });
    for (const direction of DIRECTIONS) {
      const { from, to, copy } = going(direction);
      const source = join(from, direction);
      await writeTree(source, { "sub/file": "text" });
      const links = { alias: "sub/file", leak: "../../outside", loop: ".", nowhere: "gone" };
      for (const [name, target] of Object.entries(links)) await symlink(target, join(source, name));
      await output("mkfifo", [join(source, "pipe")]);
      await writeFile(Buffer.concat([Buffer.from(`${source}/`), Buffer.from([0xff])]), "Latin-1");

      const { skipped } = await session.ok<TransferStatus>(...copy(direction), "--wait");
      expect(skipped.map(({ path }) => path).sort()).toEqual(["leak", "loop", "nowhere", "pipe", "\uFFFD"]);
      expect(await readTree(join(to, direction))).toEqual({ alias: "text", "sub/file": "text" });
      expect(await session.run(...copy(`${direction}/pipe`, "pipe"))).toMatchObject(
        failure("unsupported", "FIFO"),
      );

      await rm(join(to, direction, "sub"), { recursive: true });
      await symlink("../../outside", join(to, direction, "sub"));
      expect(await session.run(...copy(direction), "--overwrite", "--wait")).toMatchObject(
        failure("path_outside_root"),
      );
      expect(await readTree(join(around, "outside"))).toEqual({ secret: "secret" });
    }
  });

  test("folders are made, listed in pages, moved and removed, and nothing is lost unasked", async ({
    connect,
  }) => {
    const { session, root, local } = await openRoot(connect, ...flags);
    const names = Array.from({ length: 1250 }, (_, index) => `${index}.txt`).sort();
    await session.ok("files", "mkdir", "--path", "a/many");
    await writeTree(root, {
      ...Object.fromEntries(names.map((name) => [`a/many/${name}`, ""])),
      one: "1",
      two: "2",
    });
    await utimes(join(root, "one"), THEN, THEN);

    const first = await session.ok<Page>("files", "list", "--path", "a/many");
    const second = await session.ok<Page>("files", "list", "--path", "a/many", "--after", String(first.next));
    expect([...first.entries, ...second.entries].map(({ name }) => name)).toEqual(names);
    expect([first.entries.length, first.total, second.next]).toEqual([1000, 1250, null]);
    expect((await session.ok<Page>("files", "list", "--pattern", "o*")).entries).toMatchObject([
      { name: "one", type: "file", size: 1, modified: THEN.toISOString() },
    ]);

    const refusals: [string, string[]][] = [
      ["already_exists", ["move", "--path", "one", "--to", "two"]],
      ["already_exists", ["move", "--path", "one", "--to", "a", "--overwrite"]],
      ["already_exists", ["mkdir", "--path", "one/below"]],
      ["usage", ["move", "--path", "a", "--to", "a/many/a"]],
      ["usage", ["remove", "--path", "a"]],
      ["usage", ["remove", "--path", "a/..", "--recursive"]],
      ["not_found", ["stat", "--path", "three"]],
      ["not_found", ["download", "--path", "one", "--local", join(local, "no/folder")]],
      ["not_found", ["status", "--transfer-id", "t_none"]],
      ["limit_exceeded", ["mkdir", "--path", "n".repeat(300)]],
    ];
    for (const [code, command] of refusals) {
      expect(await session.run("files", ...command), command.join(" ")).toMatchObject(failure(code));
    }
    await session.ok("files", "move", "--path", "one", "--to", "two", "--overwrite");
    await session.ok("files", "move", "--path", "a", "--to", "b");
    await session.ok("files", "remove", "--path", "b/many", "--recursive");
    expect(await readTree(root)).toEqual({ two: "1", "b/": "" });
  });
});
