import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import sharp from "sharp";
import { expect } from "vitest";
import type { Display } from "../rig/display.ts";
import { colourAt, readPng } from "../rig/pixels.ts";
import { output } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { openChromium, openXev, plainApp } from "./apps.ts";
import { failure, openDesktop, scratch, test } from "./fixtures.ts";

const picture = () => sharp({ create: { width: 300, height: 200, channels: 3, background: "#3366cc" } });
const fetchAs = (display: Display, target: string) =>
  output("xclip", ["-selection", "clipboard", "-out", "-target", target], { env: display.env });

async function copyImage(display: Display, png: Buffer) {
  display.start("xclip", ["-selection", "clipboard", "-quiet", "-target", "image/png"], { input: png });
  await until(async () => (await fetchAs(display, "image/png")).equals(png));
}

/** Like a clipboard manager, it fetches whatever is on offer, and notes the formats. */
function startSnoop(display: Display) {
  const take = "xclip -selection clipboard -out";
  return display.start("/bin/sh", ["-c", `while :; do ${take} -target TARGETS; ${take}; echo; done`]);
}

test.for(["text", "image"])(
  "a paste on someone's desktop gives them their %s back",
  async (kind, { connect }) => {
    const desktop = await openDesktop();
    const { display } = desktop;
    const file = join(await scratch(), "note.txt");
    await writeFile(file, "");
    display.start("gedit", ["--standalone", file]);
    await until(async () => (await display.focused()).title.startsWith("note.txt"));
    await display.restingPixels();
    const [theirs, target] =
      kind === "text"
        ? [Buffer.from("their own 文字"), "UTF8_STRING"]
        : [await picture().png().toBuffer(), "image/png"];
    await (kind === "text" ? display.setClipboard(`${theirs}`) : copyImage(display, theirs));

    const session = await connect(...desktop.flags);
    expect(await session.act("linux", "text", "--text", "the agent's 文字")).toMatchObject({
      delivered: true,
    });
    expect(await fetchAs(display, target)).toEqual(theirs);
    expect(`${await fetchAs(display, "TARGETS")}`).not.toContain("x-kde-passwordManagerHint");
    await session.act("key", "--keys", "ctrl+s");
    await expect.poll(() => readFile(file, "utf8")).toBe("the agent's 文字\n");
  },
);

test("text that only a clipboard manager fetched is not delivered, and is marked as not for its history", async ({
  connect,
}) => {
  const desktop = await openDesktop();
  const { display } = desktop;
  display.start("xev");
  await until(async () => (await display.focused()).title === "Event Tester");
  const session = await connect(...desktop.flags);
  const snoop = startSnoop(display);

  const result = await session.run(
    "linux",
    "text",
    "--text",
    "unwanted",
    "--observation",
    await session.observe(),
  );
  expect(snoop.printed().stdout).toContain("unwanted");
  expect(snoop.printed().stdout).toContain("x-kde-passwordManagerHint");
  // A program that has already gone can no longer be told from the app.
  expect(result.error?.code ?? result.data?.delivered).toBeOneOf(["not_delivered", "unknown"]);
});

test("an image goes to the clipboard as PNG from any usual format, and an app can paste it", async ({
  connect,
}) => {
  const onPaste =
    "createImageBitmap(event.clipboardData.files[0]).then(({ width, height }) => report([width, height]))";
  const { session, page } = await openChromium(
    connect,
    `<textarea autofocus onfocus="report([])" onpaste="${onPaste}"></textarea>`,
  );
  const file = join(await scratch(), "picture.webp");
  await picture().webp({ lossless: true }).toFile(file);
  await session.ok("clipboard", "set", "--image", file);
  await session.act("key", "--keys", "ctrl+v");
  await expect.poll(page.reported).toEqual([300, 200]);
});

test("an image that an app has copied is saved byte for byte, and is not taken for text", async ({
  connect,
}) => {
  const session = await connect(...plainApp());
  const noise = { type: "gaussian", mean: 128, sigma: 60 } as const;
  const png = await sharp({ create: { width: 1200, height: 900, channels: 3, background: "#000", noise } })
    .png()
    .toBuffer();
  await copyImage(session.display, png);
  const found = await session.ok<{ path: string }>("clipboard", "get");
  expect(found).toMatchObject({ has_text: false, width: 1200, height: 900 });
  expect((await readFile(found.path)).equals(png)).toBe(true);

  const [given, out] = [join(await scratch(), "in.tiff"), join(await scratch(), "out.png")];
  await picture().tiff({ compression: "none" }).toFile(given);
  await session.ok("clipboard", "set", "--image", given);
  await session.ok("clipboard", "get", "--out", out);
  expect(colourAt(await readPng(out), 10, 10)).toBe(0x3366cc);
});

test("what is not an image is refused, and leaves the clipboard as it was", async ({ connect }) => {
  const { session } = await openXev(connect);
  const file = join(await scratch(), "notes.png");
  await writeFile(file, "not a picture");
  await session.ok("clipboard", "set", "--text", "kept");
  expect(await session.run("clipboard", "set", "--image", file)).toMatchObject(failure("usage", file));
  expect(await session.run("clipboard", "set", "--image", `${file}.gone`)).toMatchObject(
    failure("not_found"),
  );
  expect(await session.run("clipboard", "set")).toMatchObject(failure("usage", "--image"));
  expect(await session.run("clipboard", "get", "--out", file)).toMatchObject(
    failure("not_found", "no image"),
  );
  expect(await session.display.clipboard()).toBe("kept");
});
