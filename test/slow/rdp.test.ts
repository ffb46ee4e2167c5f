import { expect } from "vitest";
import { failure, owned, test } from "../e2e/fixtures.ts";
import { openProbe } from "../e2e/rdp.ts";
import { startGnome } from "../rig/gnome.ts";
import { rdpFlags, startShadow, startXrdp } from "../rig/rdp.ts";
import { mixedText } from "../rig/sample-text.ts";
import { Session } from "../rig/session.ts";

test("GNOME refuses a wrong password, and takes paste after paste of any length", async ({ cli }) => {
  const server = await owned(startGnome());
  expect(await cli.run(["connect", ...server.flags], { input: "wrong" })).toMatchObject(
    failure("auth_failed"),
  );
  const unsure = await Session.connect(cli, server.flags.slice(0, -2), { input: server.password });
  const chord = await unsure.run("key", "--keys", "ctrl+a", "--observation", await unsure.observe());
  expect(chord).toMatchObject(failure("unsupported", "layout"));
  await unsure.ok("disconnect");
  const { session, saved } = await openProbe(cli, server);
  const texts = ["one 😀\n", "two\n", "three\n", mixedText(100_000)];
  const steps = texts.map((text) => ({ do: "linux_text", text }));
  const batch = session.args("batch", "--steps-stdin", "--observation", await session.observe());
  await cli.ok(batch, { input: JSON.stringify(steps) });
  expect(await saved()).toBe(texts.join(""));
  await session.act("key", "--keys", "ctrl+a ctrl+c", "--allow-changed");
  expect((await session.ok("clipboard", "get")).text).toBe(texts.join(""));
  await session.ok("reconnect");
  expect(await session.run("clipboard", "get")).toMatchObject(failure("not_found", "unknown"));
});

test("xrdp is trusted by an authority, gets every key, and is given no text that it would garble", async ({
  cli,
}) => {
  const server = await owned(startXrdp());
  const env = { SSL_CERT_FILE: server.certificate.cert };
  await (await Session.connect(cli, rdpFlags(server.port), { env })).stop();

  const { session, saved } = await openProbe(cli, server);
  await session.act("key", "--keys", "CapsLock a");
  await session.act("type", "--text", "bC");
  await session.act("key", "--keys", "CapsLock d d");
  await session.act("key", "--keys", "Q BackSpace");
  await expect.poll(() => server.display.held()).toEqual([]);
  const longest = mixedText(16_000);
  const refusals = [
    [["linux", "text", "--text", `${longest}.`], "limit_exceeded"],
    [["key", "--keys", "e F20"], "unsupported"],
  ] as const;
  for (const [words, code] of refusals) {
    const reply = await session.run(...words, "--observation", await session.observe());
    expect(reply).toMatchObject(failure(code, /\w/, { dispatched: false }));
  }
  await session.act("linux", "text", "--text", longest);
  expect(await saved()).toBe(`AbCdd${longest}`);

  const xev = server.display.start("xev", ["-event", "keyboard"]);
  await server.display.run(
    "xdotool",
    "windowfocus",
    "--sync",
    String((await server.display.window("Event Tester")).id),
  );
  await session.act("key", "--keys", "ctrl+alt+m ctrl+alt+c ctrl+alt+Return", "--allow-changed");
  const pressed = () =>
    Array.from(xev.printed().stdout.matchAll(/KeyPress.*?state 0xc, .*?, (\w+)\)/gs), ([, name]) => name);
  await expect.poll(pressed).toEqual(["m", "c", "Return"]);
});

test("a desktop with another layout is typed into by --keyboard", async ({ cli }) => {
  const [server, xrdp] = [await owned(startShadow()), await owned(startXrdp())];
  await server.display.run("setxkbmap", "de");
  const bare = server.flags.slice(0, server.flags.indexOf("--keyboard"));
  const flags = (layout: string) => [...bare, "--keyboard", layout];
  const unsure = await Session.connect(cli, bare, { input: server.password });
  for (const words of [
    ["type", "--text", "z"],
    ["key", "--keys", "ctrl+z"],
  ]) {
    expect(await unsure.run(...words, "--observation", await unsure.observe())).toMatchObject(
      failure("unsupported", "layout", { dispatched: false, reason: "unknown_layout" }),
    );
  }
  await unsure.ok("disconnect");
  expect(await cli.run(["connect", ...flags("german")], { input: server.password })).toMatchObject(
    failure("usage", "german"),
  );
  const text = `zy ZY "#/-_:;'?= größer`;
  const { session, saved } = await openProbe(cli, server, flags("de"));
  await session.act("type", "--text", text);
  expect(await session.run("type", "--text", "a@", "--observation", await session.observe())).toMatchObject(
    failure("unsupported", "no clipboard", { dispatched: false }),
  );
  expect(await saved()).toBe(text);

  // This one goes by the layout that it is told of.
  const told = await openProbe(cli, xrdp, [...xrdp.flags, "--keyboard", "de"]);
  await told.session.act("type", "--text", `${text}\n@{^}`);
  expect(await told.saved()).toBe(`${text}\n@{^}`);
});

test("the screen has the size asked for, or else the server's, but not without limit", async ({ cli }) => {
  const server = await owned(startXrdp());
  const session = await owned(
    Session.connect(cli, [...server.flags, "--size", "1024x600"], { input: server.password }),
  );
  expect(await server.pixels()).toMatchObject({ width: 1024, height: 600 });
  expect(session.connected).toMatchObject({ width: 1024, height: 600 });

  const wide = await owned(startShadow("6000x200"));
  expect(await cli.run(["connect", ...wide.flags], { input: wide.password })).toMatchObject(
    failure("display_unavailable", "6000x200"),
  );
  const roomy = await owned(
    Session.connect(cli, [...wide.flags, "--size", "6000x200"], { input: wide.password }),
  );
  expect(roomy.connected).toMatchObject({ width: 6000, height: 200 });
});

test("a desktop that has been logged off is not logged in to again", async ({ cli }) => {
  const server = await owned(startXrdp());
  const session = await owned(Session.connect(cli, server.flags, { input: server.password }));
  await server.logOff();
  await expect
    .poll(async () => JSON.stringify(await session.run("status")))
    .toMatch(/"ended".*logged the user off, or closed/);
});
