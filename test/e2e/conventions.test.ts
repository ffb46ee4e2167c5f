// What ICCCM and the X11 protocol allow a desktop or an app to do, and the usual toolkits do not.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";
import { openXev } from "./apps.ts";
import { scratch, test } from "./fixtures.ts";

test("Tk, which refuses a long text in one part, takes a paste of 1 MiB", async ({ connect, cli }) => {
  const file = join(await scratch(), "pasted");
  const app = new URL("../apps/tk-paste.tcl", import.meta.url).pathname;
  const session = await connect(...application(locate("wish"), app, file));
  await session.display.window("^Ready");
  const text = Array.from({ length: 70_000 }, (_, line) => `第 ${line} 行\n`).join("");
  const paste = session.args("linux", "text", "--text-stdin", "--observation", await session.observe());
  expect(await cli.ok(paste, { input: text })).toMatchObject({ delivered: true });
  await session.display.window("^Pasted");
  const pasted = await readFile(file, "utf8");
  expect(pasted === text, pasted.slice(0, 80)).toBe(true);
});

test("buttons and the wheel keep their meaning on a desktop that has swapped them", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const point = ["--x", 400, "--y", 300];
  await session.display.run("xmodmap", "-e", "pointer = 3 2 1 5 4");
  await session.act("click", ...point);
  await session.act("click", ...point, "--button", "right");
  await session.act("scroll", ...point, "--dy", 1);
  expect(await events.strokes()).toBe("+1 -1 +3 -3 +5 -5");
});

test("a title in Compound Text is read as Xlib wrote it", async ({ connect }) => {
  const { session } = await openXev(connect);
  const { id } = await session.display.focused();
  const title = "café Привет Ελλάδα łódź 审核 かなｶﾅ 한글 € ✔ ไทย end";
  const set = ["-id", `${id}`, "-f", "WM_NAME", "8t", "-set", "WM_NAME", title];
  await session.display.run("env", "LC_ALL=C.UTF-8", "xprop", ...set);
  expect(await session.display.run("xprop", "-id", `${id}`, "WM_NAME")).toContain("COMPOUND_TEXT");
  expect(await session.ok("windows", "list")).toMatchObject({ windows: [{ title }] });
});
