import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import sharp from "sharp";
import { expect } from "vitest";
import { chromium, servePage } from "../rig/page.ts";
import { type Box, colourAt, crop, difference, readPng } from "../rig/pixels.ts";
import { locate } from "../rig/programs.ts";
import { application, type Screenshot, type Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { type Painted, paintedPage } from "../scenes/painted-page.ts";
import { logged, terminalMenu, tkPanel } from "../scenes/treeless.ts";
import { type Connect, failure, openDesktop, owned, scratch, stale, test } from "./fixtures.ts";

interface Found {
  observation: string;
  matches: { ref: string; name: string; box: Box; source: string; score: number }[];
}

const find = (session: Session, ...flags: string[]) => session.ok<Found>("find", ...flags);
const attempt = async (session: Session, ...words: string[]) =>
  session.run(...words, "--observation", await session.observe());
const unsent = (code: string) => failure(code, /\w/, { dispatched: false });
const asFlags = (selector: object) =>
  Object.entries(selector).flatMap(([flag, value]) => [`--${flag}`, `${value}`]);
const selectorsOf = ({ error }: { error?: { details?: unknown } }) =>
  (error?.details as { candidates: { selector: object }[] } | undefined)?.candidates.map(
    ({ selector }) => selector,
  ) ?? [];

async function open(connect: Connect, flags: (log: string) => string[]) {
  const log = join(await scratch(), "log");
  const session = await connect(...flags(log));
  await until(() => logged(log));
  await session.display.restingPixels();
  return { session, used: () => logged(log) };
}

test("does a task in xterm by names alone, and clicks neither a guess nor a text that has changed", async ({
  connect,
}) => {
  const names = ["Ward 1", "Deploy", "Deploy all", "Delete all", "Retry", "Retry"];
  const { session, used } = await open(connect, (log) => terminalMenu(log, names));

  await session.act("click", "--name", "Deploy");
  expect(await attempt(session, "click", "--name", "Delete")).toMatchObject(unsent("not_found"));
  const typo = await attempt(session, "click", "--name", "Deplay all");
  expect(JSON.stringify(typo.error?.details)).toContain("Deploy all");
  expect(await attempt(session, "click", "--name", "Deploy", "--role", "textbox")).toMatchObject(
    unsent("not_found"),
  );
  const twice = await attempt(session, "click", "--name", "Retry");
  expect(twice).toMatchObject(unsent("ambiguous"));
  expect(selectorsOf(twice)).toEqual([1, 2].map((nth) => ({ name: "Retry", nth })));
  await session.act("click", "--name", "Retry", "--nth", "2");

  const renamed = session.ok("wait", "--condition", "text", "--text", "HAS been renamed");
  const gone = session.ok("wait", "--condition", "element", "--name", "Ward 1", "--absent");
  const { matches, observation } = await find(session, "--name", "Ward 1");
  expect(matches).toMatchObject([{ source: "ocr", score: 1 }]);
  await session.display.run("xdotool", "type", "Ward 7\r");
  expect(await renamed).toMatchObject({
    found: { text: "The first button has been renamed", source: "ocr" },
  });
  await gone;
  const late = ["--ref", String(matches[0]?.ref), "--observation", observation, "--allow-changed"];
  expect(await session.run("click", ...late)).toMatchObject(stale("screen_changed"));
  await session.act("click", "--name", "Ward 7", "--role", "button");
  await expect.poll(used).toEqual(["Deploy", "Retry", "typed Ward 7", "Ward 7"]);

  const soon = ["--timeout-ms", "400"];
  const never = [
    ["--text", "Ward 1"],
    ["--text", "Ward 7", "--absent"],
    ["--text", "Deploy", "--region", "0,400,600,200"],
  ];
  for (const flags of never)
    expect(await session.run("wait", "--condition", "text", ...flags, ...soon)).toMatchObject(
      failure("timeout"),
    );
});

test("reads every sign of xterm's own font exactly, be it bold, coloured or inverse", async ({ connect }) => {
  const signs = Array.from({ length: 94 }, (_, at) => String.fromCharCode(33 + at)).join("");
  const lines = [signs, "-rw-r--r-- 1 ann 1,024.50 Il1|O0o g9q_~/a.b", "see 99.5% of l0g"];
  const styles = ["0", "31;47", "7"];
  const file = join(await scratch(), "shown");
  const shown = styles.flatMap((style) => lines.map((line) => `\x1b[${style}m${line}\x1b[m\n`));
  await writeFile(file, shown.join(""));
  const session = await connect(
    ...application(locate("xterm"), "-geometry", "120x30", "-e", "tail", "-f", file),
  );
  await session.display.restingPixels();
  expect(await session.ok("read")).toEqual({ text: styles.flatMap(() => lines).join("\n"), source: "ocr" });
  expect(await session.ok("read", "--region", "0,28,300,13")).toMatchObject({ text: lines[2] });
  const { matches } = await find(session, "--role", "text", "--nth", "2");
  expect(await session.ok("read", "--ref", String(matches[0]?.ref))).toMatchObject({ text: lines[1] });
});

test("works a Tk window and its pop-up menu, in English and Chinese", async ({ connect }) => {
  const { session, used } = await open(connect, (log) => tkPanel(log, ["审核通过", "审核驳回", "Print"]));
  await session.act("click", "--name", "审核驳回");
  await session.act(
    "click",
    "--name",
    "Actions",
    "--until",
    '{"condition":"element","name":"Empty all baskets"}',
  );
  await session.act("click", "--name", "Empty the basket");
  await expect.poll(used).toEqual(["审核驳回", "Empty the basket"]);
});

test("tells two windows apart, and does not take the visible half of a text for all of it", async ({
  connect,
}) => {
  const { display, flags } = await openDesktop();
  const terminal = async (title: string, geometry: string, text: string) => {
    display.start("xterm", [
      "-T",
      title,
      "-geometry",
      geometry,
      "-e",
      "/bin/sh",
      "-c",
      `printf '${text}'; exec cat`,
    ]);
    await display.window(title);
    await display.restingPixels();
  };
  await terminal("Under", "40x10+0+0", "Close\\n\\n\\n\\nDelete everything");
  const session = await connect(...flags);
  const { box } = (await find(session, "--text", "everything")).matches[0] as Found["matches"][0];
  await terminal("Over", `20x8+${box.x - 2}+50`, "Close");

  expect((await find(session, "--name", "Delete")).matches).toMatchObject([{ name: "Delete", score: 0.6 }]);
  expect(await attempt(session, "click", "--name", "Delete")).toMatchObject(unsent("not_found"));
  const selectors = selectorsOf(await attempt(session, "click", "--name", "Close"));
  expect(selectors).toEqual(["Under", "Over"].map((window) => ({ name: "Close", window })));
  const { matches } = await find(session, ...asFlags(selectors[1] ?? {}));
  expect(matches.map((match) => match.box.x >= box.x - 2)).toEqual([true]);
});

test("does a task on a canvas in a page that has a tree, by name, by picture and by annotated ref", async ({
  connect,
}) => {
  const names = ["Save", "Save As", "提交订单", "Invoice 2041", "Invoice 2047", "Help"];
  const button = `<button style="position:fixed;left:40px;top:300px" onclick="clicked.push('real'); tell()">Help</button>`;
  const page = await owned(
    servePage(paintedPage({ font: "DejaVu Sans", size: 14, isDark: false, seed: 0 }, names) + button),
  );
  const session = await connect(...chromium(page.url, "--test-type", "--force-renderer-accessibility"));
  await session.ok("wait", "--condition", "element", "--name", "Help", "--source", "accessibility");
  await session.display.restingPixels();
  const painted = () => page.reported() as Painted;

  await session.act("click", "--name", "Save");
  await session.act("click", "--name", "提交订单");
  const both = await find(session, "--name", "Help");
  expect(both.matches.map(({ source }) => source)).toEqual(["accessibility", "ocr"]);
  for (const selector of selectorsOf(await attempt(session, "click", "--name", "Help")))
    await session.act("click", ...asFlags(selector));

  const picture = join(await scratch(), "button.png");
  const { box } = painted().controls[4] as Painted["controls"][0];
  const plain = await session.screenshot();
  await sharp(plain.path)
    .extract({ ...box, left: box.x, top: box.y })
    .toFile(picture);
  expect((await find(session, "--image", picture)).matches).toMatchObject([
    { source: "image", score: 1, box },
  ]);
  await session.act("click", "--image", picture);

  const marked = (await session.screenshot("--annotate")) as Screenshot & { tree: string };
  expect(marked.tree).toMatch(/e\d+ button "Help"/);
  const [before, after] = await Promise.all([readPng(plain.path), readPng(marked.path)]);
  expect(difference(crop(before, box), crop(after, box))).not.toBeNull();
  expect(colourAt(after, 900, 600)).toBe(colourAt(before, 900, 600));
  const ref = String(/(e\d+) text "Invoice 2041"/.exec(marked.tree)?.[1]);
  await session.ok("click", "--ref", ref, "--observation", marked.observation);
  await expect
    .poll(() => painted().clicked)
    .toEqual(["Save", "提交订单", "real", "Help", "Invoice 2047", "Invoice 2041"]);
});

test("refuses a picture that cannot be looked for, and a wait for nothing", async ({ connect }) => {
  const session = await connect(...application(locate("xlogo")));
  const folder = await scratch();
  const flat = async (width: number) => {
    const path = join(folder, `${width}.png`);
    await sharp({ create: { width, height: 8, channels: 3, background: "red" } }).toFile(path);
    return path;
  };
  await writeFile(join(folder, "text.png"), "no image");
  const refusals = [
    [["find", "--image", await flat(8)], failure("usage", "one colour")],
    [["find", "--image", await flat(2000)], failure("usage", "does not fit")],
    [["find", "--image", join(folder, "text.png")], failure("usage", "cannot be read")],
    [["find", "--image", await flat(8), "--name", "OK"], failure("usage", "does not go with")],
    [["wait", "--condition", "element", "--image", join(folder, "none.png")], failure("not_found")],
    [["wait", "--condition", "element"], failure("usage")],
    [["wait", "--condition", "text", "--name", "OK"], failure("usage", "takes no --name")],
  ] as const;
  for (const [words, refusal] of refusals) expect(await session.run(...words)).toMatchObject(refusal);
});
