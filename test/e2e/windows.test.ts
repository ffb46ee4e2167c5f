import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { colourAt, readPng } from "../rig/pixels.ts";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";
import { openGedit, script } from "./apps.ts";
import { PLACEMENTS, scratch, test } from "./fixtures.ts";

const SCREEN = { x: 0, y: 0, width: 1280, height: 800 };

test("connect returns only when a late window is there, drawn and filling the screen", async ({
  connect,
}) => {
  const session = await connect(...script("sleep 0.5; exec xterm -T Late -bg '#336699' -e cat"));
  const shown = await readPng((await session.screenshot()).path);
  expect(colourAt(shown, 1200, 750)).toBe(0x336699);
  expect(await session.display.focused()).toMatchObject({ title: "Late" });
});

test("a dialog is centred and focused, and the focus returns when it closes", async ({ connect }) => {
  const { session, save } = await openGedit(connect);
  const { display } = session;
  const main = await display.focused();
  expect(main).toMatchObject({ title: expect.stringContaining("note.txt"), box: SCREEN });

  await session.act("key", "--keys", "ctrl+h");
  const dialog = await display.window("Find and Replace");
  await expect.poll(async () => (await display.focused()).id).toBe(dialog.id);
  const { x, y, width, height } = (await display.describe(dialog.id)).box;
  expect(width).toBeLessThan(SCREEN.width);
  expect(Math.abs(x + width / 2 - 640)).toBeLessThanOrEqual(1);
  expect(Math.abs(y + height / 2 - 400)).toBeLessThanOrEqual(1);

  await session.act("key", "--keys", "Escape");
  await expect.poll(async () => (await display.focused()).id).toBe(main.id);
  await session.act("type", "--text", "back in the document");
  expect(await save()).toBe("back in the document");
});

test("an app whose only window is a dialog takes keys", async ({ connect }) => {
  const answer = join(await scratch(), "answer");
  const session = await connect(...script('exec zenity --entry > "$1"', answer));
  await session.act("type", "--text", "approved");
  await session.act("key", "--keys", "Enter");
  await expect.poll(() => readFile(answer, "utf8")).toBe("approved\n");
});

test.for(PLACEMENTS.slice(0, 2))(
  "a Qt app has the focus and takes keys, with the display $placement",
  async ({ flags }, { connect }) => {
    const file = join(await scratch(), "note.txt");
    await writeFile(file, "");
    const session = await connect(...application(locate("featherpad"), "--standalone", file), ...flags);
    expect((await session.display.window("note.txt")).box).toEqual(SCREEN);
    await session.display.restingPixels();
    await session.act("type", "--text", "Qt takes ÉÀÇ and 你好");
    await session.act("key", "--keys", "ctrl+s");
    await expect.poll(async () => (await readFile(file, "utf8")).trimEnd()).toBe("Qt takes ÉÀÇ and 你好");
  },
);

test("a click on an item of an open GTK menu runs it", async ({ connect }) => {
  const { session, save } = await openGedit(connect);
  const { display } = session;
  await display.setClipboard("pasted from the menu");
  await session.act("click", "--x", 400, "--y", 200, "--button", "right");
  const { box } = await display.window("^gedit$");
  await display.restingPixels();

  // Paste is the middle item, and its neighbours are disabled while nothing is selected.
  await session.act("click", "--x", box.x + 40, "--y", box.y + Math.round(box.height / 2));
  await display.window("^\\*note.txt");
  expect(await save()).toBe("pasted from the menu");
});
