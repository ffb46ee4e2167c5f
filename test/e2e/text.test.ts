import { expect } from "vitest";
import type { Display } from "../rig/display.ts";
import { startLink, WAN } from "../rig/link.ts";
import { output } from "../rig/programs.ts";
import { mixedText } from "../rig/sample-text.ts";
import { openChromium, openGedit, openXterm, startXtermOn } from "./apps.ts";
import { AWKWARD, openDesktop, owned, test } from "./fixtures.ts";

const SCRIPTS = "你好，世界 こんにちは 안녕";
const CAPITALS = "ÉÀÇ Ñ ẞ İ éàç ñ ß ı";
const PRINTABLE_ASCII = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index));
// No line starts with a space, which gedit would repeat on the lines after it.
const EVERYTHING = [
  SCRIPTS,
  `${CAPITALS}${PRINTABLE_ASCII}`,
  "Привет Ελλάδα € 😀\tafter a tab",
  AWKWARD,
].join("\n");

const indicator = async (display: Display, name: string) =>
  new RegExp(`${name}: +(on|off)`).exec(await display.run("xset", "q"))?.[1];

/** xdotool puts the layout back after each key, so the second one is locked through its indicator. */
async function activateSecondLayout(display: Display) {
  const keymap = (await display.run("xkbcomp", "-xkb", display.name, "-")).replace(
    /indicator "Group 2" \{[^}]*\}/,
    'indicator "Group 2" { allowExplicit; drivesKeyboard; whichGroupState= locked; groups= 0x02; }',
  );
  await output("xkbcomp", ["-", display.name], { env: display.env, input: keymap });
  await display.run("xset", "led", "named", "Group 2");
}

test.for([
  { command: "type", reply: { characters: [...EVERYTHING].length, confirmed: true } },
  { command: "linux text --method keys", reply: {} },
  { command: "linux text --method clipboard", reply: { delivered: true } },
])("$command puts any text into gedit literally", async ({ command, reply }, { connect }) => {
  const { session, save } = await openGedit(connect);
  expect(await session.act(...command.split(" "), "--text", EVERYTHING)).toMatchObject({
    dispatched: true,
    ...reply,
  });
  expect(await save()).toBe(EVERYTHING);
});

test("both methods put every character into a Chromium text field, in order", async ({ connect }) => {
  const field = `<textarea autofocus style="width:95vw;height:90vh" onfocus="report(value)" oninput="report(value)"></textarea>`;
  const { session, page } = await openChromium(connect, field);
  const text = [SCRIPTS, CAPITALS, "😀", mixedText(300)].join("\n");
  await session.act("type", "--text", text);
  await expect.poll(page.reported).toBe(text);
  await session.act("linux", "text", "--method", "clipboard", "--text", SCRIPTS);
  await expect.poll(page.reported).toBe(text + SCRIPTS);
});

test("both methods reach xterm, which answers no pings and has no Ctrl+V", async ({ connect }) => {
  const { session, received } = await openXterm(connect);
  await session.act("type", "--text", EVERYTHING);
  await expect.poll(received).toBe(EVERYTHING);
  await session.act("linux", "text", "--method", "clipboard", "--text", SCRIPTS);
  await expect.poll(received).toBe(EVERYTHING + SCRIPTS);
});

test("none of 5,000 characters is dropped or swapped in gedit", { tags: "slow" }, async ({
  connect,
  cli,
}) => {
  const { session, save } = await openGedit(connect);
  const text = mixedText(5000);
  await cli.ok(session.args("type", "--text-stdin", "--observation", await session.observe()), {
    input: text,
  });
  expect(await save()).toBe(text);
});

test("none of 5,000 characters is dropped or swapped in xterm", async ({ connect }) => {
  const { session, received } = await openXterm(connect);
  const text = mixedText(5000);
  await session.act("type", "--text", text);
  await expect.poll(received).toBe(text);
});

test("text keeps its order across a slow link", { tags: "slow" }, async ({ connect, sshd }) => {
  const link = await owned(startLink(sshd.port, WAN));
  const { session, save } = await openGedit(connect, ...sshd.flags(link.port));
  const text = mixedText(600);
  await session.act("type", "--text", text);
  expect(await save()).toBe(text);
});

test.for(["us -variant intl", "de", "fr"])(
  "accents are not composed on the layout %s, which has dead keys",
  { tags: "slow" },
  async (layout, { connect }) => {
    const desktop = await openDesktop();
    await desktop.display.run("setxkbmap", "-layout", ...layout.split(" "));
    const { received } = await startXtermOn(desktop);
    const text = `^a ~n 'e "u \`o ${CAPITALS} ${PRINTABLE_ASCII}`;
    await (await connect(...desktop.flags)).act("type", "--text", text);
    await expect.poll(received).toBe(text);
  },
);

test("text arrives while the second of two layouts is active, which it stays", async ({ connect }) => {
  const desktop = await openDesktop();
  const { display } = desktop;
  await display.run("setxkbmap", "-layout", "us,ru");
  const { received } = await startXtermOn(desktop);
  await activateSecondLayout(display);
  expect(await indicator(display, "Group 2")).toBe("on");

  await (await connect(...desktop.flags)).act("type", "--text", "Hello, Привет, 世界.");
  await expect.poll(received).toBe("Hello, Привет, 世界.");
  expect(await indicator(display, "Group 2")).toBe("on");
});

test("follows a layout that changes during the session", async ({ connect }) => {
  const desktop = await openDesktop();
  const { received } = await startXtermOn(desktop);
  const session = await connect(...desktop.flags);
  await session.act("type", "--text", "qwerty é ");
  await expect.poll(received).toBe("qwerty é ");
  await desktop.display.run("setxkbmap", "-layout", "fr");
  await session.act("type", "--text", "qwerty é 123");
  await expect.poll(received).toBe("qwerty é qwerty é 123");
});

test("text keeps its case while Caps Lock is on, which it stays", async ({ connect }) => {
  const desktop = await openDesktop();
  const { received } = await startXtermOn(desktop);
  await desktop.display.run("xdotool", "key", "Caps_Lock");
  await (await connect(...desktop.flags)).act("type", "--text", "Mixed Case éÉ");
  await expect.poll(received).toBe("Mixed Case éÉ");
  expect(await indicator(desktop.display, "Caps Lock")).toBe("on");
});
