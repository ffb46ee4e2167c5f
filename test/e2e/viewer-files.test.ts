import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Person } from "../rig/browser.ts";
import { startLink, WAN } from "../rig/link.ts";
import { plainApp } from "./apps.ts";
import { type Connect, failure, owned, scratch } from "./fixtures.ts";
import { secretOf, test, urlOf } from "./viewer.ts";

const ODD_NAME = `<i onclick="x">it's 报告 & 100%.txt`;

async function openRoot(connect: Connect, ...flags: string[]) {
  const outside = await scratch();
  const root = join(outside, "root");
  await mkdir(join(root, "inner"), { recursive: true });
  return { outside, root, session: await connect(...plainApp(), "--linux-file-root", root, ...flags) };
}

async function drop({ page }: Person, name: string, content: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    (file) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([file.content], file.name));
      return transfer;
    },
    { name, content },
  );
  await page.locator("canvas").dispatchEvent("drop", { dataTransfer });
}

const entry = ({ page }: Person, name: string) => page.locator("#entries").getByText(name, { exact: true });

test("a dropped file lands in the folder shown, and replaces another only when the person says so", async ({
  connect,
  visit,
}) => {
  const { root, session } = await openRoot(connect);
  const person = await visit(session);
  await person.button("Files").click();
  await entry(person, "inner").click();
  await person.sees("This folder is empty");
  await drop(person, ODD_NAME, "first");
  await drop(person, "empty", "");
  await entry(person, "empty").waitFor();
  expect(await person.page.locator("#entries span").allInnerTexts()).toEqual([ODD_NAME, "empty"]);

  const file = join(root, "inner", ODD_NAME);
  await drop(person, ODD_NAME, "second");
  await person.sees("That name is taken");
  expect(await readFile(file, "utf8")).toBe("first");
  await person.button("Replace").click();
  await expect.poll(() => readFile(file, "utf8")).toBe("second");
});

test("a click downloads a file whole, under its name, by a URL that works once", async ({
  connect,
  visit,
}) => {
  const { root, session } = await openRoot(connect);
  const person = await visit(session);
  const files = { "it's 报告 (1).bin": randomBytes(5_000_000), "empty.txt": Buffer.alloc(0) };
  for (const [name, bytes] of Object.entries(files)) await writeFile(join(root, name), bytes);
  await person.button("Files").click();
  for (const [name, bytes] of Object.entries(files)) {
    const [download] = await Promise.all([person.page.waitForEvent("download"), entry(person, name).click()]);
    expect(download.suggestedFilename()).toBe(name);
    expect((await readFile(await download.path())).equals(bytes)).toBe(true);
    await person.sees(`Downloaded ${name}`);
    expect((await fetch(download.url())).ok).toBe(false);
  }
});

test("an upload shows its progress and holds off disconnect, and cancelling it leaves nothing", async ({
  connect,
  visit,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, WAN));
  const { outside, root, session } = await openRoot(connect, ...sshd.flags(link.port));
  await writeFile(join(outside, "large"), Buffer.alloc(100_000_000));
  const person = await visit(session);
  await person.button("Files").click();
  await person.page.locator("#chooser").setInputFiles(join(outside, "large"));
  await person.sees(/[1-9][\d.]* [KM]iB of 95.4 MiB/);
  expect(await session.run("disconnect")).toMatchObject(failure("busy"));
  await person.button("Cancel").click();
  await person.page.locator("progress").waitFor({ state: "detached" });
  expect(await readdir(root)).toEqual(["inner"]);
});

test("no path reaches outside the file root", async ({ connect }) => {
  const { outside, root, session } = await openRoot(connect);
  await writeFile(join(outside, "secret"), "secret");
  await symlink(outside, join(root, "out"));
  const url = await urlOf(session);
  const ask = async (path: string, body?: object) => {
    const headers = { authorization: `Bearer ${secretOf(url)}`, "content-type": "application/json" };
    return (
      await fetch(new URL(path, url), { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) })
    ).json();
  };
  const refused = { code: "path_outside_root" };
  for (const folder of ["..", "out", outside]) {
    expect(await ask(`/files?path=${folder}`)).toMatchObject(refused);
    expect(await ask("/parcels", { direction: "download", path: `${folder}/secret` })).toMatchObject(refused);
    const upload = { direction: "upload", path: `${folder}/new`, size: 0, modifiedMs: 0, overwrite: true };
    expect(await ask("/parcels", upload)).toMatchObject(refused);
  }
  expect(await ask("/parcels", { direction: "download", path: 7 })).toMatchObject({ code: "usage" });
});
