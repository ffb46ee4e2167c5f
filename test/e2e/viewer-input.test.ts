import { readFile } from "node:fs/promises";
import { expect } from "vitest";
import type { Person } from "../rig/browser.ts";
import { until } from "../rig/until.ts";
import { openGedit, openXev, openXterm } from "./apps.ts";
import { openDesktop } from "./fixtures.ts";
import { test } from "./viewer.ts";

const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };
const [CTRL, SHIFT] = [2, 8];

/** A key as some other layout reports it. */
async function pressAs({ page }: Person, key: string, code: string, modifiers = 0): Promise<void> {
  const cdp = await page.context().newCDPSession(page);
  for (const type of ["rawKeyDown", "keyUp"] as const)
    await cdp.send("Input.dispatchKeyEvent", { type, key, code, modifiers });
}

test("clicks land on the pixel shown, at any zoom and density", { tags: "slow" }, async ({
  connect,
  visit,
}) => {
  const { session, events } = await openXev(connect);
  for (const [width, deviceScaleFactor, zoom] of [
    [1100, 2, "fit"],
    [900, 1.5, "actual"],
  ] as const) {
    const person = await visit(session, { viewport: { width, height: 700 }, deviceScaleFactor });
    await person.takeOver();
    if (zoom === "actual") {
      await person.button("Actual size").click();
      await person.page.locator("#stage").evaluate((stage) => stage.scrollTo(150, 100));
      expect((await person.page.locator("canvas").boundingBox())?.width).toBeCloseTo((1280 * 2) / 1.5, 1);
    }
    await events.take();
    const points = [
      { x: 201, y: 157 },
      { x: 333, y: 444 },
      { x: 640, y: 399 },
    ];
    for (const { x, y } of points) await person.page.mouse.click(...(await person.over(x, y)));
    await person.handBack();
    expect((await events.take()).filter(({ type }) => type === "ButtonPress")).toMatchObject(points);
  }
});

test("buttons, the wheel and a drag with Ctrl reach the app", async ({ connect, visit }) => {
  const { session, events } = await openXev(connect);
  const person = await visit(session);
  const { mouse, keyboard } = person.page;
  await person.takeOver();
  const start = await person.over(300, 300);
  await mouse.click(...start, { button: "right" });
  await mouse.click(...start, { button: "middle" });
  await mouse.wheel(0, 120);
  await mouse.wheel(-240, 0);
  await person.handBack();
  expect(await events.strokes()).toBe("+3 -3 +2 -2 +5 -5 +6 -6 +6 -6");

  await person.takeOver();
  await mouse.move(...start);
  await keyboard.down("Control");
  await mouse.down();
  await mouse.move(...(await person.over(500, 400)), { steps: 5 });
  // Past the picture's edge, the drag goes on along it.
  await mouse.move((await person.over(1279, 0))[0] + 40, (await person.over(0, 400))[1]);
  await mouse.up();
  await keyboard.up("Control");
  await person.handBack();
  const dragged = (await events.take()).filter(({ held }) => held.join() === "ctrl,button1");
  expect(dragged.length).toBeGreaterThan(2);
  expect(dragged.at(-1)).toMatchObject({ type: "ButtonRelease", x: 1279, y: 400 });
});

test("chords go by key or by menu, and a key held on leaving the window is released", async ({
  connect,
  visit,
}) => {
  const { session, events } = await openXev(connect);
  const person = await visit(session);
  const { keyboard } = person.page;
  await person.takeOver();
  for (const key of ["Control+s", "Shift+ArrowLeft", "Tab", "Space", "F5"]) await keyboard.press(key);
  await pressAs(person, "с", "KeyC", CTRL);
  await keyboard.press("F8");
  await keyboard.press("Enter");
  await person.button("Ctrl+W").click();
  await keyboard.down("Alt");
  await expect.poll(() => session.display.held()).toEqual(["key[64]"]);
  await person.page.locator("textarea").blur();
  await expect.poll(() => session.display.held()).toEqual([]);
  const control = (key: string) => `+Control_L +${key} -${key} -Control_L`;
  expect(await events.strokes()).toBe(
    `${control("s")} +Shift_L +Left -Left -Shift_L +Tab -Tab +space -space +F5 -F5 ${control("c")} ${control("w")} +Alt_L -Alt_L`,
  );
});

test("other layouts, dead keys and input methods give their text, once", async ({ connect, visit }) => {
  const { session, file } = await openGedit(connect);
  const person = await visit(session);
  const { keyboard } = person.page;
  const cdp = await person.page.context().newCDPSession(person.page);
  const compose = async (steps: string[], text: string) => {
    for (const step of steps)
      await cdp.send("Input.imeSetComposition", { text: step, selectionStart: 1, selectionEnd: 1 });
    await cdp.send("Input.insertText", { text });
  };
  await person.takeOver();
  await keyboard.type("Hi there, x!");
  // German: Shift+7 is a slash, and Z and Y change places.
  await keyboard.down("Shift");
  await pressAs(person, "/", "Digit7", SHIFT);
  await pressAs(person, "Ü", "BracketLeft", SHIFT);
  await keyboard.up("Shift");
  await pressAs(person, "z", "KeyY");
  await pressAs(person, "ж", "Semicolon");
  await pressAs(person, "Dead", "Equal");
  await compose(["´"], "é");
  await compose(["に", "にほ", "にほん"], "日本");
  await keyboard.insertText("😀?");
  await keyboard.press("Backspace");
  await keyboard.press("Control+s");
  expect(await until(() => readFile(file, "utf8"))).toBe("Hi there, x!/Üzжé日本😀\n");
});

test("a real German keyboard types into the viewer's window, and switching away releases Ctrl", {
  tags: "slow",
}, async ({ connect, cli }) => {
  const { display } = await openDesktop();
  const { session, received } = await openXterm(connect, "--size", "640x480");
  const env = { DISPLAY: display.name, XAUTHORITY: display.xauthority };
  await cli.ok(session.args("watch", "--viewer", "window"), { env });
  const { box } = await display.window("^The agent has control");
  await display.restingPixels();
  await display.run("xdotool", "mousemove", `${box.x + box.width - 70}`, `${box.y + 28}`, "click", "1");
  await display.window("^You have control");

  // The layout is set on the keyboard that was last used, which has to be xdotool's.
  await display.run("xdotool", "key", "shift");
  await display.run("setxkbmap", "de");
  await display.run(
    "xdotool",
    "key",
    ..."29 21 26 49 38 shift+16 ISO_Level3_Shift+24 shift+34 49 65".split(" "),
  );
  await expect.poll(received).toBe("zéâ/@Ü^");
  await display.run("xdotool", "keydown", "ctrl");
  await expect.poll(() => session.display.held()).toHaveLength(1);
  display.start("xterm");
  await expect.poll(() => session.display.held()).toEqual([]);
});

test("text is pasted and copied on the person's own keys, and at no other time", async ({
  connect,
  visit,
}) => {
  const { session, file } = await openGedit(connect);
  const person = await visit(session, CLIPBOARD);
  const { page } = person;
  const own = () => page.evaluate(() => navigator.clipboard.readText());
  const japanese = "日本語のテキスト、\n二行目。";
  await page.evaluate((text) => navigator.clipboard.writeText(text), japanese);
  await person.takeOver();
  await session.display.setClipboard("set by some program");
  await page.keyboard.press("Control+v");
  await page.keyboard.type(" end");
  await page.keyboard.press("Control+s");
  expect(await until(() => readFile(file, "utf8"))).toBe(`${japanese} end\n`);
  expect(await own()).toBe(japanese);

  await page.keyboard.press("Control+a");
  await page.keyboard.press("Control+c");
  await expect.poll(own).toBe(`${japanese} end`);
  await session.display.setClipboard("fetched by the button");
  await person.button("Keys").click();
  await person.button("Copy from the desktop").click();
  await expect.poll(own).toBe("fetched by the button");
});

test("on a phone, a tap clicks, a long press right-clicks, a finger drags and two scroll", {
  tags: "slow",
}, async ({ connect, visit }) => {
  const { session, events } = await openXev(connect);
  const person = await visit(session, {
    viewport: { width: 390, height: 780 },
    deviceScaleFactor: 3,
    isMobile: true,
    hasTouch: true,
  });
  const { page } = person;
  const cdp = await page.context().newCDPSession(page);
  const [x, y] = await person.over(600, 400);
  const touch = (type: "touchStart" | "touchMove" | "touchEnd", ...offsets: [number, number][]) =>
    cdp.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: offsets.map(([dx, dy], id) => ({ x: x + dx, y: y + dy, id })),
    });
  await person.takeOver();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);

  await touch("touchStart", [0, 0]);
  await events.arrival("ButtonRelease");
  await touch("touchEnd");
  await page.touchscreen.tap(x, y);
  await Promise.all([touch("touchStart", [0, 0]), touch("touchMove", [40, 0]), touch("touchEnd")]);
  await Promise.all([
    touch("touchStart", [0, 0], [30, 0]),
    touch("touchMove", [0, -40], [30, -40]),
    touch("touchEnd"),
  ]);
  await person.handBack();
  const strokes = (await events.take()).filter(({ button }) => button);
  expect(strokes.map(({ button }) => button).join("")).toBe("33111155");
  expect(strokes[2]).toMatchObject({ x: 600, y: 400 });
  expect(strokes[5]?.x).toBeGreaterThan(700);
});
