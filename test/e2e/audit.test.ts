import { appendFile, readdir, readFile, rename, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import type { Session } from "../rig/session.ts";
import { rowAt } from "../rig/ticket-form.ts";
import { until } from "../rig/until.ts";
import { killBroker } from "./agents.ts";
import { openTicketForm, openXev } from "./apps.ts";
import { failure } from "./fixtures.ts";
import { BareClient, test, urlOf } from "./viewer.ts";

const verify = (session: Session) =>
  session.ok<{ path: string; entries: number; last_hash: string }>("audit", "verify");

async function entriesOf(session: Session) {
  const text = await readFile((await verify(session)).path, "utf8");
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("has actions, refusals, transfers and changes of control, and no text", async ({ connect, cli }) => {
  const { session } = await openTicketForm(connect);
  const used = await session.observe();
  await session.act("type", "--text", "hunter2 秘");
  await session.run("click", "--x", 1, "--y", 2, "--observation", used);
  const steps = [
    { do: "click", ...rowAt(2) },
    { do: "key", keys: "h shift+u ctrl+a" },
    { do: "set_value", name: "Field 3", value: "hunter3" },
  ];
  await session.act("batch", "--steps", JSON.stringify(steps));
  await session.ok("clipboard", "set", "--text", "hunter4");
  await writeFile(join(cli.folder, "note"), "hunter5");
  await session.ok("files", "upload", "--local", "note", "--wait");
  const url = await urlOf(session, "--name", "Ann");
  const person = await BareClient.open(url);
  for (const message of [
    { type: "take_over" },
    { type: "text", text: "hunter6" },
    { type: "hand_back", note: "" },
  ]) {
    person.send(message);
    await until(() => person.status?.control.name === (message.type === "hand_back" ? "agent" : "human"));
  }
  await session.ok("disconnect");

  const all = await entriesOf(session);
  expect(
    all.filter(({ type, state }) => type !== "result" && type !== "link" && state !== "queued"),
  ).toMatchObject([
    { type: "opened", version: 1, session: session.id, app: "/usr/bin/python3" },
    { type: "action", command: "type", args: { text: { length: 9 } } },
    { type: "refusal", command: "click", error: "observation_stale", reason: "used" },
    { command: "batch", args: { steps: ["click", "key", "set_value"] } },
    { command: "click", step_of: "batch", points: [rowAt(2)] },
    { command: "key", args: { keys: "• • ctrl+a" } },
    { command: "set_value", args: { name: "Field 3", value: { length: 7 } } },
    { command: "clipboard_set" },
    { command: "files_upload" },
    { type: "transfer", state: "completed", direction: "upload", bytes: 7 },
    { type: "operation", command: "watch" },
    { type: "control", control: "human", person: "Ann" },
    { type: "control", control: "agent" },
    { type: "operation", command: "disconnect" },
    { type: "closed" },
  ]);
  expect(JSON.stringify(all)).not.toMatch(new RegExp(`hunter|${used}|${new URL(url).hash.slice(1)}`));
  expect((await stat((await verify(session)).path)).mode & 0o777).toBe(0o600);
});

test("input is refused while the log cannot be written, and a takeover is not", async ({ connect }) => {
  const { session, events } = await openXev(connect);
  const { path } = await verify(session);
  const person = await BareClient.open(await urlOf(session));
  await rename(path, `${path}.away`);
  expect(await session.run("key", "--keys", "a", "--observation", await session.observe())).toMatchObject(
    failure("audit_broken", /cannot be written/, { dispatched: false }),
  );
  person.send({ type: "take_over" });
  await until(() => person.status?.control.name === "human");

  await rename(`${path}.away`, path);
  person.send({ type: "hand_back", note: "" });
  await until(() => person.status?.control.name === "agent");
  await session.act("key", "--keys", "b");
  expect(await events.strokes()).toBe("+b -b");
  expect(await entriesOf(session)).toContainEqual(expect.objectContaining({ control: "agent", missed: 1 }));
});

test("the chain goes on past a killed broker's torn line, and an edit is found", async ({ connect, cli }) => {
  const { session } = await openXev(connect);
  await session.act("key", "--keys", "F1");
  const { path, last_hash } = await verify(session);
  await killBroker(cli);
  await appendFile(path, '{"seq":4,"time":"20');
  await session.act("key", "--keys", "F2");
  expect(await session.ok("audit", "verify", "--contains", last_hash)).toMatchObject({ torn_lines: 1 });
  expect(await session.run("audit", "verify", "--contains", "0".repeat(64))).toMatchObject(
    failure("audit_broken"),
  );

  await writeFile(path, (await readFile(path, "utf8")).replace('"F1"', '"F9"'));
  expect(await session.run("audit", "verify")).toMatchObject(
    failure("audit_broken", /Line 2/, { problem: "edited", line: 2 }),
  );
  expect(await session.ok("audit", "export", "--out", "broken.html")).toMatchObject({ intact: false });
});

test("export is one page with the screens and the clicks, in which text stays text", async ({
  connect,
  cli,
  browser,
}) => {
  const { session } = await openTicketForm(connect, "--audit", "full");
  const markup = '</code><img src=x onerror="document.title=1">';
  await session.act("type", "--text", markup);
  await session.act("click", "--x", 200, "--y", 580);
  await session.run("key", "--keys", "a");
  const { path } = await session.ok<{ path: string }>("audit", "export", "--out", "report.html");
  expect(await session.run("audit", "export", "--out", "report.html/inner.html")).toMatchObject(
    failure("not_found", "Cannot write"),
  );

  const page = await browser.newPage();
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(`file://${path}`);
  expect(await page.locator("li", { hasText: JSON.stringify(markup) }).count()).toBe(1);
  expect(await page.locator("li", { hasText: "Refused: key" }).count()).toBe(1);
  const figure = page.locator("li", { hasText: "click" }).locator("figure");
  await figure.scrollIntoViewIfNeeded();
  await expect
    .poll(() => figure.locator("img").evaluate((image: HTMLImageElement) => image.naturalWidth))
    .toBe(1280);
  const [picture, mark] = [await figure.boundingBox(), await figure.locator("i").boundingBox()];
  const scale = 1280 / Number(picture?.width);
  expect((Number(mark?.x) + Number(mark?.width) / 2 - Number(picture?.x)) * scale).toBeCloseTo(200, -1);
  expect((Number(mark?.y) + Number(mark?.height) / 2 - Number(picture?.y)) * scale).toBeCloseTo(580, -1);
  expect(requests.filter((url) => !url.startsWith("data:"))).toEqual([`file://${path}`]);
  await page.close();

  const { path: log } = await verify(session);
  const images = log.replace(".jsonl", "");
  await appendFile(join(images, String((await readdir(images))[0])), "x");
  expect(await session.run("audit", "verify")).toMatchObject(
    failure("audit_broken", "screenshot", { problem: "screenshot" }),
  );
  expect(await session.ok("audit", "export", "--out", "changed.html")).toMatchObject({ intact: false });

  expect(await cli.ok(["audit", "prune"])).toMatchObject({ files: 0 });
  expect(await cli.ok(["audit", "prune", "--older-than-days", "0"])).toMatchObject({ files: 2 });
  await verify(session);
  expect(await readdir(join(log, ".."))).not.toContain(session.id);
});
