import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { X11Clipboard } from "../../../src/desktop/x11/clipboard.ts";
import { writeWords } from "../../../src/desktop/x11/properties.ts";
import { Surfaces } from "../../../src/desktop/x11/surfaces.ts";
import { X11Windows } from "../../../src/desktop/x11/windows.ts";
import { EVENT_MASK } from "../../../src/desktop/x11/wire.ts";
import { connectTo, openX11Desktop } from "../../../src/desktop/x11/x11-desktop.ts";
import { findCookie } from "../../../src/desktop/x11/xauthority.ts";
import { LocalHost } from "../../../src/host/local/local-host.ts";
import { owned } from "../../e2e/fixtures.ts";
import { startDesktop } from "../../rig/desktop.ts";

const never = new AbortController().signal;
const host = new LocalHost({ cwd: "/", umask: 0o22, env: {} });

async function startDisplay(size = "320x200", depth = 24) {
  const { display } = await owned(startDesktop({ size, depth, hasManager: false }));
  const number = Number(display.name.slice(1));
  const address = { number, screen: 0, cookie: findCookie(await readFile(display.xauthority), number, "") };
  const connect = async () => {
    const x = await connectTo(host, address, "messages", never);
    onTestFinished(() => x.close());
    await x.internAtoms();
    return x;
  };
  return { address, connect };
}

test("the list of windows has the top one, however many there are", async () => {
  const { connect } = await startDisplay();
  const [x, app] = [await connect(), await connect()];
  const ids = Array.from({ length: 300 }, () => app.newId());
  for (const id of ids) {
    app.send("CreateWindow", id, app.root, 0, 0, 9, 9, 0, 0, 1, 0, { eventMask: 0 });
    app.send("MapWindow", id);
  }
  // All that the list needs of a window manager.
  app.send("ChangeWindowAttributes", app.root, { eventMask: EVENT_MASK.substructureRedirect });
  writeWords(app, app.root, "_NET_CLIENT_LIST_STACKING", "WINDOW", ids);
  await app.sync();
  expect((await new X11Windows(x, new Surfaces(x)).list()).map(({ id }) => id)).toEqual(ids);
});

test("reading the clipboard again and again uses up no ids", async () => {
  const { connect } = await startDisplay();
  const x = await connect();
  const [reader, owner] = [new X11Clipboard(x), new X11Clipboard(await connect())];
  await owner.writeText("kept", never);
  for (let round = 0; round < 700; round++) expect(await reader.readText(never)).toBe("kept");
  expect(x.newId() & x.display.resource_mask).toBeLessThan(1100);
});

test("replies still find their requests after the 16-bit count has gone round unanswered", async () => {
  const x = await (await startDisplay()).connect();
  for (let count = 0; count < 140_000; count++) x.send("DeleteProperty", x.root, x.atoms.INCR);
  expect(await x.query("GetGeometry", x.root)).toMatchObject({ width: 320, height: 200 });
});

test("a screen of too many pixels is refused before any are fetched", async () => {
  const { address } = await startDisplay("8200x8200", 16);
  await expect(
    openX11Desktop(host, { ...address, kind: "shared", holder: "test", isReturn: false }, never),
  ).rejects.toMatchObject({ code: "limit_exceeded" });
});
