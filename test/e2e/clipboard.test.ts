import { expect } from "vitest";
import { Cli } from "../rig/cli.ts";
import { Session } from "../rig/session.ts";
import { openGedit, openXev, plainApp } from "./apps.ts";
import { AWKWARD, failure, openDesktop, owned, PLACEMENTS, test } from "./fixtures.ts";

const TEXT = `审核已完成。😀 ${AWKWARD}\n`;

test("what is set can be pasted, and what was copied can be read, without an observation", async ({
  connect,
}) => {
  const session = await connect(...plainApp());
  await session.ok("clipboard", "set", "--text", TEXT);
  expect(await session.display.clipboard()).toBe(TEXT);
  expect(await session.ok("clipboard", "get")).toMatchObject({ text: TEXT });

  await session.display.setClipboard(`other ${TEXT}`);
  expect(await session.ok("clipboard", "get")).toMatchObject({ text: `other ${TEXT}` });
});

test("reads what gedit has copied", async ({ connect }) => {
  const { session } = await openGedit(connect);
  await session.act("type", "--text", "Grüße, 世界");
  await session.act("key", "--keys", "ctrl+a ctrl+c");
  await expect.poll(() => session.ok("clipboard", "get")).toMatchObject({ text: "Grüße, 世界" });
});

test("an empty clipboard reads as empty text", async ({ connect }) => {
  const session = await connect(...plainApp());
  expect(await session.ok("clipboard", "get")).toMatchObject({ text: "" });
});

test("carries text that is too large for one X request, both ways", async ({ connect, cli }) => {
  const session = await connect(...plainApp());
  const large = (word: string) => Array.from({ length: 100_000 }, (_, line) => `${word} ${line}\n`).join("");
  await cli.ok(session.args("clipboard", "set", "--text-stdin"), { input: large("去") });
  expect((await session.display.clipboard()) === large("去")).toBe(true);

  await session.display.setClipboard(large("回来"));
  expect((await session.ok("clipboard", "get")).text === large("回来")).toBe(true);
});

test("says so when the app never takes pasted text", async ({ connect }) => {
  const { session } = await openXev(connect);
  const paste = ["linux", "text", "--method", "clipboard", "--text", "ignored"];
  expect(await session.run(...paste, "--observation", await session.observe())).toMatchObject(
    failure("not_delivered", /\w/, { dispatched: true }),
  );
});

test.for(PLACEMENTS)(
  "never touches the caller's own clipboard, with the display $placement",
  async ({ flags }, { sshd }) => {
    const { display: callers } = await openDesktop();
    await callers.setClipboard("the caller's own");
    const cli = await owned(Cli.create({ DISPLAY: callers.name, XAUTHORITY: callers.xauthority }));
    const host = flags.includes("--local") ? [] : sshd.flags();
    const session = await Session.connect(cli, [...host, ...plainApp(), ...flags]);

    expect((await session.run("clipboard", "get")).data?.text).not.toBe("the caller's own");
    await session.ok("clipboard", "set", "--text", "the session's");
    expect(await session.display.clipboard()).toBe("the session's");
    expect(await callers.clipboard()).toBe("the caller's own");
  },
);
