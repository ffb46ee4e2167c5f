import { appendFile, mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { difference, readPng } from "../rig/pixels.ts";
import { locate } from "../rig/programs.ts";
import { application, type Screenshot, type Session } from "../rig/session.ts";
import { openGedit, plainApp, script } from "./apps.ts";
import { failure, openDesktop, scratch, stale, test } from "./fixtures.ts";

const never = async (session: Session, ...flags: (string | number)[]) =>
  expect(await session.run("wait", ...flags, "--timeout-ms", 700)).toMatchObject(
    failure("timeout", "did not hold"),
  );

test("`changed` counts from an observation, within a region", async ({ connect }) => {
  const { session } = await openGedit(connect);
  const { display } = session;
  await session.act("type", "--text", "a");
  // The status bar says "Loading" for a while.
  const text = ["--region", "0,50,1280,600"];
  await display.restingPixels();
  const since = await session.observe();
  await never(session, "--condition", "changed", "--since", since, ...text);

  await display.run("xdotool", "type", "bcd");
  expect(await session.ok("wait", "--condition", "changed", "--since", since, ...text)).toMatchObject({
    matched: "changed",
  });
  await never(session, "--condition", "changed", "--since", since, "--region", "600,300,200,200");
  expect(await session.run("wait", "--condition", "changed", "--since", "o_nothing")).toMatchObject({
    error: { details: { reason: "unknown" } },
  });
});

test("screenshot --since gives the changed regions in its own pixels", async ({ connect }) => {
  const desktop = await openDesktop();
  const session = await connect(...desktop.flags);
  const before = await session.screenshot();
  expect(await session.screenshot("--since", before.observation)).toMatchObject({
    changed: false,
    regions: [],
  });

  desktop.display.start("xlogo", ["-geometry", "200x100+400+300"]);
  await desktop.display.window("xlogo");
  const truth =
    difference(await readPng(before.path), await desktop.display.restingPixels()) ?? expect.unreachable();
  expect(await session.screenshot("--since", before.observation)).toMatchObject({
    changed: true,
    regions: [truth],
  });
  const half = {
    x: truth.x / 2,
    y: truth.y / 2,
    width: expect.closeTo(truth.width / 2, -0.5),
    height: expect.closeTo(truth.height / 2, -0.5),
  };
  expect(await session.screenshot("--since", before.observation, "--max-width", 640)).toMatchObject({
    regions: [half],
  });
});

test("`stable` holds only where nothing moves", async ({ connect }) => {
  const desktop = await openDesktop();
  const gears = desktop.display.start("glxgears", ["-geometry", "200x200+0+0"]);
  await desktop.display.window("glxgears");
  const session = await connect(...desktop.flags);
  await session.ok("wait", "--condition", "changed");
  expect(
    await session.run("wait", "--condition", "stable", "--quiet-ms", 1000, "--timeout-ms", 2000),
  ).toMatchObject(failure("timeout"));
  expect(await session.ok("wait", "--condition", "stable", "--region", "600,400,300,300")).toMatchObject({
    matched: "stable",
  });
  const waiting = session.ok<{ elapsed_ms: number }>("wait", "--condition", "stable");
  await gears.stop();
  expect((await waiting).elapsed_ms).toBeGreaterThanOrEqual(300);
});

test.for(["our own", "openbox"])(
  "`window` follows windows that come, are renamed and go, under %s window manager",
  async (manager, { connect }) => {
    const desktop = manager === "openbox" ? await openDesktop() : undefined;
    const session = await connect(...(desktop?.flags ?? plainApp()));
    const display = desktop?.display ?? session.display;
    const window = ["--condition", "window"];
    const since = await session.observe();
    await never(session, ...window, "--title", "Bericht");
    await never(session, ...window);

    const coming = session.ok<Screenshot>(
      "wait",
      ...window,
      "--title",
      "BERICHT",
      "--class",
      "xterm",
      "--out",
      "new.png",
    );
    const terminal = display.start("xterm", ["-T", "Der Bericht", "-e", "cat"]);
    const { id } = await display.window("Der Bericht");
    expect(await coming).toMatchObject({
      matched: "window",
      window: { id, title: "Der Bericht", class: "XTerm" },
      observation: expect.any(String),
    });
    expect(await session.ok("wait", ...window, "--since", since)).toMatchObject({ window: { id } });
    await never(session, ...window, "--title", "Bericht", "--since", await session.observe());

    const renamed = session.ok("wait", ...window, "--title", "報告");
    await display.run(
      "xprop",
      "-id",
      String(id),
      "-f",
      "_NET_WM_NAME",
      "8u",
      "-set",
      "_NET_WM_NAME",
      "報告 done",
    );
    expect(await renamed).toMatchObject({ window: { id, title: "報告 done" } });

    await never(session, ...window, "--id", id, "--absent");
    const going = session.ok("wait", ...window, "--id", id, "--absent");
    await terminal.stop();
    expect(await going).toMatchObject({ matched: "window" });
  },
);

test("`exit` gives the app's status, and other waits end with the session", async ({ connect }) => {
  const session = await connect(...script("xlogo; exit 7"));
  await never(session, "--condition", "exit");
  const [exit, window] = [
    session.ok("wait", "--condition", "exit"),
    session.run("wait", "--condition", "window", "--title", "never"),
  ];
  await session.act("windows", "close", "--id", (await session.display.window("xlogo")).id);
  expect(await exit).toMatchObject({ matched: "exit", exit_status: 7 });
  expect(await window).toMatchObject(failure("disconnected", "status 7"));
});

test.for([
  { route: "over SSH", flags: [] },
  { route: "locally", flags: ["--local"] },
])(
  "`file` waits for one that is new, not empty and no longer growing, $route",
  async ({ flags }, { connect }) => {
    const root = await scratch();
    await mkdir(join(root, "out"));
    const at = (name: string) => join(root, "out", name);
    await writeFile(at("old.pdf"), "from yesterday");
    const session = await connect(...plainApp(), "--linux-file-root", root, ...flags);
    const since = await session.observe();
    const file = ["--condition", "file", "--path", "out/*.pdf", "--since", since];
    await Promise.all([
      writeFile(at("empty.pdf"), ""),
      writeFile(at("other.txt"), "x"),
      writeFile(at(".hidden.pdf"), "x"),
      mkdir(at("folder.pdf")),
    ]);
    await never(session, ...file, "--quiet-ms", 50);

    const name = "it's $(new)\n報告.pdf";
    const waiting = session.ok("wait", ...file, "--quiet-ms", 1000);
    // Each round trip through the product gives the wait time to see a file that is still being written.
    for (let part = 0; part < 8; part++)
      await Promise.all([appendFile(at(name), "part"), session.screenshot()]);
    expect(await waiting).toMatchObject({ matched: "file", file: { path: `out/${name}`, size: 32 } });

    const renamed = [
      "--condition",
      "file",
      "--path",
      "out",
      "--pattern",
      "final.*",
      "--since",
      await session.observe(),
    ];
    await rename(at("old.pdf"), at("final.pdf"));
    expect(await session.ok("wait", ...renamed)).toMatchObject({ file: { path: "out/final.pdf" } });
    await never(session, "--condition", "file", "--path", "out/final.pdf", "--absent");
    await rm(at("final.pdf"));
    await session.ok("wait", "--condition", "file", "--path", "out/final.pdf", "--absent");

    const literal = ["--condition", "file", "--path", "out/report [1].pdf"];
    await writeFile(at("report [1].pdf"), "x");
    expect(await session.ok("wait", ...literal, "--since", since, "--quiet-ms", 50)).toMatchObject({
      file: { path: "out/report [1].pdf" },
    });
    await never(session, ...literal, "--absent");
  },
);

test("--any says which came first: the saved file, though saved before the wait, or an error box", async ({
  connect,
}) => {
  const root = await scratch();
  await writeFile(join(root, "note.txt"), "old\n");
  const session = await connect(
    ...application(locate("gedit"), "--standalone", "note.txt"),
    "--linux-file-root",
    root,
  );
  await session.display.window("^note.txt");
  await session.display.restingPixels();
  const any = [
    "--any",
    JSON.stringify([
      { condition: "window", title: "Error" },
      { condition: "file", path: "note.txt" },
    ]),
  ];
  await session.act("type", "--text", "new ");
  await never(session, ...any);

  await session.act("key", "--keys", "ctrl+s");
  await expect.poll(() => readFile(join(root, "note.txt"), "utf8")).toContain("new ");
  expect(await session.ok("wait", ...any)).toMatchObject({
    matched: "file",
    index: 1,
    file: { path: "note.txt", size: 8 },
  });

  await session.act("key", "--keys", "End");
  const waiting = session.ok("wait", ...any);
  session.display.start("xterm", ["-T", "Error", "-e", "cat"]);
  expect(await waiting).toMatchObject({ matched: "window", index: 0 });
});

test("`transfer` returns when the file is in place", async ({ connect }) => {
  const [root, local] = [await scratch(), join(await scratch(), "large.bin")];
  const contents = Buffer.alloc(30_000_000, "rdp");
  await writeFile(local, contents);
  const session = await connect(...plainApp(), "--linux-file-root", root);
  const { transfer_id } = await session.ok<{ transfer_id: string }>(
    "files",
    "upload",
    "--local",
    local,
    "--path",
    "large.bin",
  );
  expect(await session.ok("wait", "--condition", "transfer", "--transfer-id", transfer_id)).toMatchObject({
    transfer_ids: [transfer_id],
  });
  expect((await readFile(join(root, "large.bin"))).equals(contents)).toBe(true);
  expect(await session.run("wait", "--condition", "transfer", "--transfer-id", "t_none")).toMatchObject(
    failure("not_found"),
  );
});

test("a wait that makes no sense is refused at once", async ({ connect }) => {
  const session = await connect(...plainApp());
  for (const flags of [
    [],
    ["--condition", "soon"],
    ["--condition", "changed", "--title", "Save"],
    ["--condition", "changed", "--region", "0,0,5000,10"],
    ["--condition", "window", "--absent"],
    ["--condition", "file"],
    ["--condition", "exit", "--any", '[{"condition":"exit"}]'],
    ["--any", '[{"condition":"exit"}]', "--title", "Save"],
    ["--any", "[]"],
  ]) {
    expect(await session.run("wait", ...flags), flags.join(" ")).toMatchObject(failure("usage"));
  }
});

test("the oldest observations of a screen that keeps changing are forgotten, so that memory is bounded", async ({
  connect,
}) => {
  const session = await connect(...plainApp(), "--size", "200x200");
  const oldest = await session.observe();
  const { id } = await session.display.window("xlogo");
  await session.display.run("xdotool", "windowunmap", "--sync", String(id));
  let latest = "";
  for (let shade = 1; shade <= 12; shade++) {
    await session.display.run("xsetroot", "-solid", `gray${shade * 5}`);
    latest = await session.observe();
  }
  expect(await session.run("move", "--x", 1, "--y", 1, "--observation", oldest)).toMatchObject(
    stale("unknown"),
  );
  await session.ok("move", "--x", 1, "--y", 1, "--observation", latest);
});
