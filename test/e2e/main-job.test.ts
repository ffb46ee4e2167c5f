import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { startLink, WAN } from "../rig/link.ts";
import { countColours, difference, readPng } from "../rig/pixels.ts";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";
import { type Connect, owned, PLACEMENTS, scratch, test } from "./fixtures.ts";

async function editAndSave(connect: Connect, flags: string[]) {
  const root = await scratch();
  await writeFile(join(root, "note.txt"), "");
  const gedit = application(locate("gedit"), "--standalone", "--new-window", "note.txt");
  const session = await connect("--protocol", "x11", ...gedit, "--linux-file-root", root, ...flags);
  expect(session.connected).toMatchObject({
    protocol: "x11",
    mode: "application",
    width: 1280,
    height: 800,
    file_root: root,
  });

  const before = await session.screenshot();
  const click = await session.ok("click", "--x", 400, "--y", 300, "--observation", before.observation);
  expect(click).toMatchObject({ dispatched: true });
  await session.act("linux", "text", "--method", "clipboard", "--text", "审核已完成。");
  await session.act("key", "--keys", "ctrl+s");

  await expect.poll(() => readFile(join(root, "note.txt"), "utf8")).toBe("审核已完成。\n");
  expect(countColours(await readPng(before.path)), "colours in the first screenshot").toBeGreaterThan(50);
  await expect
    .poll(async () =>
      difference(await readPng((await session.screenshot()).path), await session.display.pixels()),
    )
    .toBeNull();
  return session.connected;
}

test.for(PLACEMENTS)(
  "edits and saves a file in gedit, with the display $placement",
  async ({ flags }, { connect }) => {
    const connected = await editAndSave(connect, flags);
    if (flags.includes("--display-host")) {
      expect(connected).toMatchObject({ display_host: "local", survives_link_loss: false });
    }
  },
);

test("edits and saves a file across a slow link, with the display on the host by default", async ({
  connect,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, WAN));
  const connected = await editAndSave(connect, sshd.flags(link.port));
  expect(connected).toMatchObject({ display_host: "remote", survives_link_loss: true });
});
