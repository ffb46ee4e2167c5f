import { anthropicComputer, openAIComputer } from "rdp-cli";
import { expect } from "vitest";
import type { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import type { EventLog } from "../rig/xev.ts";
import { attachTo, pixelsOf } from "./agents.ts";
import { openXev } from "./apps.ts";
import { type Connect, test } from "./fixtures.ts";
import { BareClient, urlOf } from "./viewer.ts";

/** xev on a screen of twice the model's size. */
async function openLargeXev(connect: Connect) {
  const opened = await openXev(connect, "--size", "800x400");
  return { ...opened, sdk: await attachTo(opened.session), settings: { maxImageSide: 400 } };
}

/** In short, such as `1@101,121`, `4@9,9+shift` or `a+ctrl`. */
async function presses(events: EventLog): Promise<string> {
  return (await events.take())
    .filter(({ type, key }) => type.endsWith("Press") && !key?.endsWith("_L"))
    .map(({ key, button, x, y, held }) => [key ?? `${button}@${x},${y}`, ...held].join("+"))
    .join(" ");
}

async function dragged(events: EventLog): Promise<string[]> {
  return (await events.take()).filter(({ held }) => held.includes("button1")).map(({ x, y }) => `${x},${y}`);
}

const spoil = (session: Session) => session.act("move", "--x", 30, "--y", 30);
const use = (name: string, input: object = {}) => ({
  type: "tool_use",
  id: name,
  toolset_name: "computer",
  name,
  input,
});
const call = (...actions: object[]) => [
  { type: "reasoning" },
  { type: "computer_call", call_id: "c", actions },
];

test("carries out the actions of Anthropic's computer tool, in the model's pixels", async ({ connect }) => {
  const { session, events, sdk, settings } = await openLargeXev(connect);
  const computer = await anthropicComputer(sdk, settings);
  expect(computer.tool).toMatchObject({ display_width_px: 400, display_height_px: 200 });
  expect(await computer.run([use("type", { text: "blind" })])).toMatchObject([{ is_error: true }]);

  const results = await computer.run([
    ...[{ type: "text" }, { type: "tool_use", id: "theirs", name: "bash" }],
    use("screenshot"),
    use("triple_click", { coordinate: [50, 60], text: "shift" }),
    use("right_click"),
    use("scroll", { coordinate: [40, 40], scroll_direction: "up", scroll_amount: 2 }),
    use("key", { text: "ctrl+a", repeat: 2 }),
    { type: "tool_use", id: "single", name: "computer", input: { action: "type", text: "é" } },
    use("cursor_position"),
    use("zoom", { region: [0, 0, 50, 25] }),
  ]);
  expect(await presses(events)).toBe(
    `${"1@101,121+shift ".repeat(3)}3@101,121 4@81,81 4@81,81 a+ctrl a+ctrl eacute`,
  );
  const shown = results.map(({ content }) =>
    content.map((part) =>
      part.type === "text" ? part.text : pixelsOf(Buffer.from(part.source.data, "base64")).width,
    ),
  );
  expect(shown).toEqual([
    [400],
    ["Sent."],
    ["Sent."],
    ["Sent."],
    ["Sent."],
    ["Sent.", 400],
    ["X=40,Y=40"],
    [100],
  ]);
  expect(results[0]).toMatchObject({ tool_use_id: "screenshot", toolset_name: "computer" });

  await computer.run([
    use("left_mouse_down"),
    use("mouse_move", { coordinate: [60, 45] }),
    use("left_mouse_up"),
  ]);
  expect(await dragged(events)).toEqual(["121,91", "121,91"]);
  await computer.run([use("left_click_drag", { start_coordinate: [20, 20], coordinate: [70, 30] })]);
  expect((await dragged(events)).at(-1)).toBe("141,61");

  await spoil(session);
  expect(
    await computer.run([
      use("left_click", { coordinate: [50, 60] }),
      use("screenshot"),
      use("type", { text: "x" }),
    ]),
  ).toMatchObject([
    {
      is_error: true,
      content: [{ text: expect.stringMatching(/^observation_stale: .* No input was sent/) }],
    },
    { is_error: true },
    { is_error: true },
  ]);
  for (const wrong of [
    use("constructor"),
    use("mouse_move", { coordinate: [1] }),
    use("wait", { duration: 1e9 }),
  ])
    expect(await computer.run([wrong])).toMatchObject([
      { content: [{ text: expect.stringMatching(/^usage/) }] },
    ]);
  expect(await presses(events)).toBe("");
});

test("carries out the actions of OpenAI's computer tool, and holds the loop while a person has control", async ({
  connect,
}) => {
  const { session, events, sdk, settings } = await openLargeXev(connect);
  const computer = await openAIComputer(sdk, settings);
  const items = await computer.run(
    call(
      { type: "screenshot" },
      { type: "click", button: "wheel", x: 50, y: 60, keys: ["CTRL"] },
      { type: "scroll", x: 40, y: 40, scroll_x: -30, scroll_y: 200 },
      { type: "keypress", keys: ["CTRL", "A"] },
    ),
  );
  expect(await presses(events)).toBe("2@101,121+ctrl 5@81,81 5@81,81 6@81,81 a+ctrl");
  expect(items).toMatchObject([{ type: "computer_call_output", call_id: "c" }]);
  const [, base64 = ""] = /"data:image\/png;base64,(.*?)"/.exec(JSON.stringify(items)) ?? [];
  expect(pixelsOf(Buffer.from(base64, "base64"))).toMatchObject({ width: 400, height: 200 });

  await computer.run(call({ type: "drag", path: [20, 70, 30].map((x, step) => ({ x, y: 20 + 10 * step })) }));
  expect(await dragged(events)).toEqual(["141,61", "61,81", "61,81"]);

  const typing = { type: "type", text: "x" };
  const checked = [
    { type: "computer_call", call_id: "c", action: typing, pending_safety_checks: [{ id: "1" }] },
  ];
  await expect(computer.run(checked)).rejects.toMatchObject({ code: "policy_denied" });
  await spoil(session);
  const failed = (text: string) => [
    { type: "computer_call_output" },
    { role: "user", content: expect.stringMatching(text) },
  ];
  expect(await computer.run(call(typing, typing))).toMatchObject(
    failed("action 1 failed .observation_stale"),
  );

  const person = await BareClient.open(await urlOf(session));
  person.send({ type: "take_over" });
  await until(async () => (await sdk.status()).control === "human");
  const held = computer.run(call(typing));
  await until(() => JSON.stringify(person.messages).includes("human_control"));
  person.send({ type: "hand_back", note: "Logged in." });
  expect(await held).toMatchObject(failed("human_control.*Logged in"));
  expect(await presses(events)).toBe("");

  const trusting = await openAIComputer(sdk, { confirm: () => true });
  expect(await trusting.run([{ ...checked[0], action: { type: "screenshot" } }] as never)).toMatchObject([
    { acknowledged_safety_checks: [{ id: "1" }] },
  ]);
});
