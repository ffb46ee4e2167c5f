import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { canvasPixels, type Person } from "../rig/browser.ts";
import { Cli } from "../rig/cli.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { colourAt, countColours } from "../rig/pixels.ts";
import { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { openXterm, plainApp } from "./apps.ts";
import { failure, openDesktop, owned } from "./fixtures.ts";
import { test } from "./viewer.ts";

async function goPrivate(person: Person): Promise<void> {
  await person.takeOver();
  await person.button("Private").click();
  await person.sees("only you can see");
}

async function expectWithheld(session: Session): Promise<void> {
  const looks = [
    "screenshot",
    "clipboard get",
    "snapshot",
    "read",
    "read --name anything",
    "wait --condition stable",
    "find --text anything",
    "find --name anything --source ocr",
    "screenshot --annotate",
    "wait --condition text --text anything --absent",
    "wait --condition element --name anything --absent",
    "windows list",
    "wait --condition window",
  ];
  const results = await Promise.all(looks.map((look) => session.run(...look.split(" "))));
  expect(results).toMatchObject(looks.map(() => failure("private")));
}

test("Private keeps the screen from the agent, a second session and other viewers, until the person ends it", async ({
  connect,
  visit,
}) => {
  const { display, flags } = await openDesktop();
  await display.run("xsetroot", "-solid", "#0000ff");
  await display.setClipboard("from before");
  const [session, second] = [await connect(...flags), await connect(...flags)];
  const [person, other] = [await visit(session), await visit(session)];
  await other.seesScreen();
  await goPrivate(person);
  await other.sees("The screen is private");
  expect(countColours(await canvasPixels(other.page))).toBe(1);
  expect(colourAt(await canvasPixels(other.page), 5, 5)).toBe(0);

  const framesBefore = other.frames.length;
  await display.run("xsetroot", "-solid", "#ff0000");
  await expect.poll(async () => colourAt(await canvasPixels(person.page), 5, 5)).toBe(0xff0000);
  await expectWithheld(session);
  await expectWithheld(second);
  expect(other.frames).toHaveLength(framesBefore);

  await display.run("xsetroot", "-solid", "#00ff00");
  await person.button("Private").click();
  await other.seesScreen();
  expect(colourAt(await canvasPixels(other.page), 5, 5)).toBe(0x00ff00);
  expect(await second.ok("clipboard", "get")).toMatchObject({ text: "from before" });
  expect(await session.status()).toMatchObject({ control: "human", private: false });
});

test("what was typed or pasted in private is in no clipboard, log or list afterwards", async ({
  connect,
  visit,
  cli,
}) => {
  const { session, received } = await openXterm(connect);
  const person = await visit(session, { permissions: ["clipboard-read", "clipboard-write"] });
  await person.page.evaluate(() => navigator.clipboard.writeText("pasted-secret"));
  await goPrivate(person);
  await person.page.keyboard.type("typed secret ");
  await person.page.keyboard.press("Control+v");
  await expect.poll(received).toBe("typed secret pasted-secret");
  await session.display.setClipboard("copied-secret");
  await person.handBack();

  expect(await session.ok("clipboard", "get")).toMatchObject({ has_text: false });
  await expect(session.display.run("xclip", "-selection", "primary", "-out")).rejects.toThrow(
    "not available",
  );
  expect(await readFile(join(cli.runtimeDir, "broker.log"), "utf8")).toBe("");
  expect(await person.page.locator("#deeds li").count()).toBe(0);
});

test("a screenshot that is on its way when Private begins is refused", async ({ connect, visit, sshd }) => {
  const shape = { ...UNSHAPED };
  const link = await owned(startLink(sshd.port, shape));
  const session = await connect(...sshd.flags(link.port), ...plainApp());
  const person = await visit(session);
  await person.takeOver();
  await session.display.restingPixels();
  shape.roundTripMs = 6000;
  const before = link.carried().up;
  const shot = session.run("screenshot");
  await until(() => link.carried().up > before);
  await person.button("Private").click();
  expect(await shot).toMatchObject(failure("private"));
  shape.roundTripMs = 0;
  link.cut();
});

test("Private outlasts a closed page, a new link and a killed broker", { tags: "slow" }, async ({
  visit,
  sshd,
}) => {
  const cli = await owned(Cli.create());
  const { display, flags } = await openDesktop();
  const attach = () => Session.connect(cli, [...sshd.flags(), ...flags]);
  const session = await attach();
  const first = await visit(session);
  await goPrivate(first);
  await display.setClipboard("secret");
  await first.page.close();
  await expect.poll(() => session.status()).toMatchObject({ control: "paused", private: true });
  expect(await session.run("resume", "--force")).toMatchObject(failure("private"));
  await session.ok("reconnect");
  await expectWithheld(session);

  process.kill((await cli.ok<{ pid: number }>(["broker", "status"])).pid, "SIGKILL");
  const successor = await until(attach);
  await expectWithheld(successor);
  await expectWithheld(session);
  const person = await visit(session);
  await person.sees("The screen is private");
  await person.takeOver();
  await expectWithheld(successor);
  await person.handBack();
  await until(() => successor.screenshot());
  expect(await successor.ok("clipboard", "get")).toMatchObject({ has_text: false });
});
