import { expect } from "vitest";
import { canvasPixels, type Person } from "../rig/browser.ts";
import type { Display } from "../rig/display.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { difference } from "../rig/pixels.ts";
import { until } from "../rig/until.ts";
import { openXev, script } from "./apps.ts";
import { openDesktop, owned } from "./fixtures.ts";
import { BareClient, test, urlOf } from "./viewer.ts";

const showsExactly = ({ page }: Person, display: Display) =>
  until(async () => difference(await canvasPixels(page), await display.pixels()) === null);

test("a still screen comes at once and exactly, and then nothing more", async ({ connect, visit }) => {
  const { display, flags } = await openDesktop();
  await display.run("xsetroot", "-mod", "7", "5", "-fg", "orange", "-bg", "navy");
  const person = await visit(await connect(...flags));
  await showsExactly(person, display);
  expect(await person.page.locator("canvas").count()).toBe(1);
  await display.run("xrefresh");
  await display.restingPixels();
  expect(person.frames).toHaveLength(1);

  await display.run("xrandr", "--output", "screen", "--off", "--fb", "1001x603");
  await showsExactly(person, display);
});

test("scrolling text ends exact, and a viewer that stalls gets two frames and then the newest", {
  tags: "slow",
}, async ({ connect, visit }) => {
  const { display, flags } = await openDesktop();
  const url = await urlOf(await connect(...flags));
  const [person, stalled] = [await visit(url), await BareClient.open(url)];
  const scrolling = display.start("xterm", [
    "-geometry",
    "150x50",
    "-e",
    "sh",
    "-c",
    "while :; do ls -l /usr/bin; done",
  ]);
  await until(() => person.frames.length > 30);
  stalled.send({ type: "beat" });
  scrolling.child.kill("SIGSTOP");
  await showsExactly(person, display).finally(() => scrolling.child.kill("SIGCONT"));
  await scrolling.stop();
  await display.restingPixels();
  await showsExactly(person, display);

  expect(stalled.frames).toHaveLength(2);
  stalled.send({ type: "drawn" });
  stalled.send({ type: "drawn" });
  await stalled.refusal({ type: "copy" });
  expect(stalled.frames.length).toBeLessThanOrEqual(3);
});

test("behind a slow link, frames are deflated and still exact", async ({ connect, visit }) => {
  const { display, flags } = await openDesktop();
  const pattern = (colour: string) => display.run("xsetroot", "-mod", "2", "2", "-fg", colour, "-bg", "navy");
  await pattern("orange");
  const url = new URL(await urlOf(await connect(...flags)));
  const tunnel = await owned(startLink(Number(url.port), { roundTripMs: 200, megabitsPerSecond: 10 }));
  url.port = String(tunnel.port);
  const person = await visit(url.href);
  await showsExactly(person, display);
  await display.restingPixels();
  await pattern("green");
  await showsExactly(person, display);
  expect(tunnel.carried().down).toBeLessThan(Math.min(...person.frames) / 5);
});

test("the agent's actions are marked and listed, without their text, under the real cursor", async ({
  connect,
  visit,
}) => {
  const { session } = await openXev(connect);
  const person = await visit(session, { viewport: { width: 1000, height: 600 } });
  const { page } = person;
  await person.seesScreen();
  await session.act("type", "--text", "hunter2");
  const marked = page.locator(".marker").boundingBox();
  const { observation } = await session.screenshot("--max-width", 640);
  await session.ok("click", "--x", 200, "--y", 150, "--observation", observation);

  const [x, y] = await person.over(401, 301);
  const marker = await marked;
  expect(
    marker && Math.hypot(marker.x + marker.width / 2 - x, marker.y + marker.height / 2 - y),
  ).toBeLessThan(1);
  expect(await page.locator("#deeds li").allInnerTexts()).toMatchObject(
    [/^Click 401, 301/, /^Type 7 characters/].map((text) => expect.stringMatching(text)),
  );
  expect(await page.content()).not.toContain("hunter2");

  const cursor = page.locator("#cursor");
  await expect
    .poll(async () => cursor.boundingBox().then((box) => box && Math.hypot(box.x - x, box.y - y)))
    .toBeLessThan(20);
  const before = await cursor.getAttribute("src");
  session.display.start("xterm");
  await expect.poll(() => cursor.getAttribute("src")).not.toBe(before);
});

test("the page follows the session through a lost link to its end", async ({ connect, visit, sshd }) => {
  const link = await owned(startLink(sshd.port, UNSHAPED));
  const session = await connect(...sshd.flags(link.port), ...script("exec xterm -e sh"));
  const person = await visit(session);
  await person.takeOver();
  const outage = person.page.evaluate(
    () =>
      new Promise((seen) =>
        new MutationObserver(() => document.body.textContent.includes("out of reach") && seen(true)).observe(
          document.body,
          { attributes: true },
        ),
      ),
  );
  await person.page.keyboard.type("echo hello\n");
  link.cut();
  await outage;
  await person.sees("The agent waits");
  await showsExactly(person, session.display);
  await person.page.keyboard.press("Control+u");
  await person.page.keyboard.type("exit\n");
  await person.sees("The app exited with status 0.");
  await session.ok("disconnect", "--force");
  await person.sees("The session was disconnected");
});

test("full screen gives the picture all the room", async ({ connect, visit }) => {
  const person = await visit(await connect(...script("exec xlogo")), {
    viewport: { width: 1200, height: 900 },
  });
  await person.button("Full screen").click();
  await expect.poll(async () => (await person.page.locator("canvas").boundingBox())?.width).toBe(1200);
});
