import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { CHROMIUM_FLAGS, servePage } from "../rig/page.ts";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { fileText, Reader } from "./controls.ts";
import { owned, scratch, test } from "./fixtures.ts";

const TEXT = `Grüße\n\t世界\n${"A line of a long letter.\n".repeat(60)}The end`;

const EDITORS = [
  { app: "gedit", flags: ["--standalone"], menu: "Menu", field: "Name" },
  { app: "gnome-text-editor", flags: ["--standalone"], menu: "Menu", field: "Name" },
  { app: "featherpad", flags: ["--standalone"], menu: "File", field: "File name" },
];

test.for(EDITORS)(
  "writes a letter in $app and saves a copy, by names alone",
  async ({ app, flags, menu, field }, { connect }) => {
    const folder = await scratch();
    await writeFile(join(folder, "letter.txt"), "Draft\n");
    const session = await connect(...application(locate(app), ...flags, join(folder, "letter.txt")));
    const agent = new Reader(session);
    const { tree } = await agent.sees('= "Draft');
    const ref = /(e\d+) textbox = "Draft/.exec(tree)?.[1] ?? "";

    await agent.does("set-value", "--ref", ref, "--value", TEXT);
    expect(await session.ok("read", "--ref", ref)).toEqual({ text: TEXT, source: "accessibility" });
    await agent.does("menu", "--path", JSON.stringify([menu, "Save As"]));
    await agent.sees(`textbox "${field}"`);
    // A file chooser offers to complete this to the name of the draft.
    await agent.sets(field, join(folder, "letter"));
    await agent.does("click", "--name", "Save");

    expect((await until(() => fileText(join(folder, "letter")))).trimEnd()).toBe(TEXT);
    expect(await fileText(join(folder, "letter.txt"))).toBe("Draft\n");
  },
);

test("goes to the address that was set in Chromium's address bar", { tags: "slow" }, async ({ connect }) => {
  const page = await owned(servePage("<h1>Stock</h1><script>report(location.pathname)</script>"));
  const agent = new Reader(await connect(...application(locate("chromium"), ...CHROMIUM_FLAGS, page.url)));
  await agent.sees('heading "Stock"');
  await agent.sets("Address and search bar", `${page.url}orders`);
  await agent.does("key", "--keys", "Enter");
  await expect.poll(page.reported).toBe("/orders");
});

test("fills in cells in LibreOffice Calc, which outlives questions after a dialog has closed", {
  tags: "slow",
  timeout: 180_000,
}, async ({ connect }) => {
  const file = join(await scratch(), "parts.csv");
  await writeFile(file, "Bolt,4\nNut,9\n");
  const agent = new Reader(await connect(...application(locate("localc"), file), "--timeout-ms", "60000"));
  for (const dialog of ["Text Import", "Tip of the Day"]) {
    await agent.sees(`dialog "${dialog}`);
    await agent.does("click", "--name", "OK");
  }
  await agent.sets("B1", "12");
  expect(await agent.does("set-value", "--row", "Nut", "--column", 2, "--value", "=B1*2")).toMatchObject({
    value: "24",
  });
  await agent.does("menu", "--path", '["File","Save"]');
  await agent.sees("Confirm File Format");
  await agent.does("click", "--name", "Use Text CSV Format");
  await expect.poll(() => fileText(file)).toBe("Bolt,12\nNut,24\n");
});

test("sets an alarm in GNOME Clocks", { tags: "slow" }, async ({ connect }) => {
  const folder = await scratch();
  const env = JSON.stringify({ GSETTINGS_BACKEND: "keyfile", XDG_CONFIG_HOME: folder });
  const agent = new Reader(await connect(...application(locate("gnome-clocks")), "--app-env", env));
  await agent.sees('tab "Alarms"');
  await agent.does("click", "--name", "Alarms");
  await agent.does("click", "--name", "Add Alarm");
  await agent.sees('textbox "Name"');
  await agent.does("set-value", "--role", "spinbutton", "--nth", 2, "--value", "45");
  await agent.sets("Name", "Früh");
  await agent.does("select", "--name", "Ring Duration", "--option", "15 minutes");
  await agent.does("click", "--name", "Add");
  await expect
    .poll(() => fileText(join(folder, "glib-2.0/settings/keyfile")))
    .toMatch(/'name': <'Früh'>.*'minute': <45>.*'ring_minutes': <15>/);
});
