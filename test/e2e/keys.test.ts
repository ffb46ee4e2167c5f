import { expect } from "vitest";
import { Cli } from "../rig/cli.ts";
import { Session } from "../rig/session.ts";
import { openXev } from "./apps.ts";
import { failure, openDesktop, owned, test } from "./fixtures.ts";

test("presses chords in order, and releases each in reverse", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  expect(await session.act("key", "--keys", "ctrl+a Delete ctrl+alt+Left")).toMatchObject({
    dispatched: true,
  });
  expect(await events.strokes()).toBe(
    "+Control_L +a -a -Control_L +Delete -Delete +Control_L +Alt_L +Left -Left -Alt_L -Control_L",
  );
});

test("understands any letter case and the usual aliases", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const names = {
    ENTER: "Return",
    return: "Return",
    esc: "Escape",
    del: "Delete",
    backspace: "BackSpace",
    PageDown: "Next",
    page_up: "Prior",
    up: "Up",
    space: "space",
    tab: "Tab",
    f5: "F5",
    Control: "Control_L",
    super: "Super_L",
    win: "Super_L",
  };
  await session.act("key", "--keys", Object.keys(names).join(" "));
  expect(await events.strokes()).toBe(
    Object.values(names)
      .map((key) => `+${key} -${key}`)
      .join(" "),
  );

  await session.act("key", "--keys", "CTRL+S");
  expect(await events.strokes()).toBe("+Control_L +s -s -Control_L");
});

test("an unknown key name is refused before any key of the sequence is sent", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const result = await session.run("key", "--keys", "a ctrl+Blorp", "--observation", await session.observe());
  expect(result).toMatchObject(failure("usage", "Blorp", { dispatched: false }));
  expect(await events.strokes()).toBe("");
});

test("--hold-ms keeps a key down that long, without repeats", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  await session.act("key", "--keys", "a", "--hold-ms", 900);
  const [press, release, ...more] = (await events.take()).filter(({ key }) => key);
  expect(Number(release?.time) - Number(press?.time)).toBeGreaterThan(800);
  expect(more).toEqual([]);
});

test("nothing stays held when a chord is killed halfway", async ({ connect, cli }) => {
  const { session } = await openXev(connect);
  const chord = session.args("key", "--keys", "ctrl+shift+a", "--hold-ms", 10_000);
  const { child } = cli.start([...chord, "--observation", await session.observe()]);
  await expect.poll(() => session.display.held()).toHaveLength(3);
  child.kill("SIGKILL");
  // Well before the hold would have ended by itself.
  await expect.poll(() => session.display.held(), { timeout: 5000 }).toEqual([]);
});

test("a chord that times out halfway says that it was sent, and holds nothing", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const chord = ["key", "--keys", "ctrl+a", "--hold-ms", 10_000, "--timeout-ms", 700];
  expect(await session.run(...chord, "--observation", await session.observe())).toMatchObject(
    failure("timeout", /\w/, { dispatched: expect.toBeOneOf([true, "unknown"]) }),
  );
  await expect.poll(() => session.display.held(), { timeout: 5000 }).toEqual([]);
  expect(await events.strokes()).toBe("+Control_L +a -a -Control_L");
});

test("nothing stays held on someone's desktop when the broker is told to end", async ({ sshd }) => {
  const desktop = await openDesktop();
  const cli = await owned(Cli.create());
  const session = await Session.connect(cli, [...sshd.flags(), ...desktop.flags]);
  await session.act("mouse", "down", "--x", 10, "--y", 10);
  expect(await desktop.display.held()).toEqual(["button[1]"]);
  process.kill((await cli.ok<{ pid: number }>(["broker", "status"])).pid);
  await expect.poll(() => desktop.display.held(), { timeout: 5000 }).toEqual([]);
});
