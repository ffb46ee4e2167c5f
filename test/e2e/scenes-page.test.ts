import { expect } from "vitest";
import { type Desktop, startDesktop } from "../rig/desktop.ts";
import { PAGE_SCENES } from "../scenes/page-scenes.ts";
import { play, title } from "../scenes/scene.ts";
import { WebPage } from "../scenes/web-page.ts";
import { test as base, provide } from "./fixtures.ts";

const test = base.extend<{ desktop: Desktop; page: WebPage }>({
  desktop: [provide(startDesktop), { scope: "file" }],
  page: [({ desktop }, use) => provide(() => WebPage.open(desktop))({}, use), { scope: "file" }],
});

for (const scene of PAGE_SCENES) {
  test(title(scene), async ({ connect, desktop, page }) => {
    const session = await connect(...desktop.flags, "--local");
    await page.reset();
    await scene.prepare?.(page);
    await page.painted();

    await play(scene, session, page, () => page.run("got = []"));

    const event = "click" in scene.input ? "mousedown" : "scroll" in scene.input ? "wheel" : "keydown";
    expect(await page.received()).toEqual(scene.verdict === "passes" ? [event] : []);
  });
}
