import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { FORMS, PYTHON } from "../rig/forms.ts";
import { application } from "../rig/session.ts";
import { rowAt } from "../rig/ticket-form.ts";
import { until } from "../rig/until.ts";
import { killBroker } from "./agents.ts";
import { openTicketForm, openXev, plainApp } from "./apps.ts";
import { failure, openDesktop, scratch, stale } from "./fixtures.ts";
import { writeFlow } from "./flows.ts";
import { BareClient, test, urlOf } from "./viewer.ts";

const denied = (rule: string, more?: object) => failure("policy_denied", /\w/, { rule, ...more });

/** As Notepad saves it. */
async function policy(text: string): Promise<string[]> {
  const path = join(await scratch(), "policy.yaml");
  await writeFile(path, `\uFEFFversion: 1\r\n\r\n${text.replaceAll("\n", "\r\n")}`);
  return ["--policy", path];
}

test("a mistake in a policy is named with its line, and nothing is started", async ({ cli }) => {
  const mistakes = [
    ["read_only_files: true\ndeny_key: [ctrl+q]", /Line 4: deny_key: Unrecognized key/],
    ["approve:\n  command: [exec]", /Line 4: approve.command/],
    ["commands: [click, clack]", /Line 3: commands.1: expected one of/],
    ["deny_keys:\n  - ctrl+nokey", /Line 4: .*no key named "nokey"/],
    ["commands: []\ncommands: [exec]", /Line 4: Map keys must be unique/],
    ["commands:", /Line 3: commands: expected array/],
    ["flows: [gone.yaml]", /Cannot read .*gone.yaml/],
  ] as const;
  for (const [text, message] of mistakes) {
    expect(await cli.run(["connect", "--local", ...plainApp(), ...(await policy(text))])).toMatchObject(
      failure("usage", message),
    );
  }
  // Read as UTF-8 all the same, this would guard no control.
  const path = join(cli.folder, "ansi.yaml");
  await writeFile(path, "version: 1\napprove:\n  controls: [Löschen]", "latin1");
  const connecting = ["connect", "--local", ...plainApp(), "--policy", path];
  expect(await cli.run(connecting)).toMatchObject(failure("usage", "not text in UTF-8"));
  await writeFile(path, "\uFEFFversion: 1\rdeny_key: []", "utf16le");
  expect(await cli.run(connecting)).toMatchObject(failure("usage", "Line 2: deny_key"));
  expect(await cli.ok(["sessions"])).toEqual({ sessions: [] });
});

test("it holds for commands, keys, programs and files, whatever becomes of its file or the broker", async ({
  connect,
  cli,
}) => {
  const flags = await policy(
    "commands: [screenshot, Key, type, exec, linux apps start, files_*]\ndeny_keys: [Ctrl+Q, Enter]\nprograms: [touch]\nread_only_files: true",
  );
  const root = await scratch();
  const { session, events } = await openXev(connect, ...flags, "--allow-exec", "--linux-file-root", root);
  await writeFile(flags[1] as string, "version: 1");
  await killBroker(cli);

  const observation = await session.observe();
  const attempt = (...words: (string | number)[]) => session.run(...words, "--observation", observation);
  expect(await attempt("click", "--x", 9, "--y", 9)).toMatchObject(denied("commands", { dispatched: false }));
  expect(await attempt("key", "--keys", "a q+Control_R")).toMatchObject(denied("deny_keys"));
  expect(await attempt("type", "--text", "one\r\ntwo")).toMatchObject(denied("deny_keys"));
  const steps = JSON.stringify([
    { do: "key", keys: "a" },
    { do: "key", keys: "KP_Enter" },
  ]);
  expect(await attempt("batch", "--steps", steps)).toMatchObject(denied("deny_keys", { failed_step: 2 }));
  expect(await session.run("clipboard", "get")).toMatchObject(denied("commands"));
  expect(await attempt("key", "--keys", "q")).toMatchObject({ ok: true });
  expect(await events.strokes()).toBe("+q -q");

  expect(await session.run("exec", "--argv", '["./touch"]')).toMatchObject(denied("programs"));
  expect(
    await session.run("linux", "apps", "start", "--application", "touch", "--app-env", '{"PATH":"."}'),
  ).toMatchObject(denied("programs"));
  await session.ok("exec", "--argv", '["touch","kept"]');
  expect(await session.run("files", "remove", "--path", "kept")).toMatchObject(denied("read_only_files"));
  expect(await session.run("files", "mkdir", "--path", "new")).toMatchObject(denied("read_only_files"));
  expect(await session.ok("files", "list")).toMatchObject({ entries: [{ name: "kept" }] });
});

test("on someone's desktop the keys that end or leave it are denied, unless a policy allows them", async ({
  connect,
}) => {
  const { flags } = await openDesktop();
  const session = await connect(...flags);
  const observation = await session.observe();
  for (const keys of ["ctrl+alt+BackSpace", "Alt_R+Control+f2", "terminate_server"]) {
    expect(await session.run("key", "--keys", keys, "--observation", observation)).toMatchObject(
      denied("system_keys"),
    );
  }
  await (await connect(...flags, ...(await policy("allow_system_keys: true")))).act(
    "key",
    "--keys",
    "ctrl+alt+F2",
  );
});

test("a person sees the exact action, and their yes covers it once", async ({ connect, visit }) => {
  const { session, events } = await openTicketForm(
    connect,
    ...(await policy("approve:\n  controls: [delete…]")),
  );
  const person = await visit(session);
  await session.act("click", "--name", "Save");
  const { x, y } = rowAt(12);
  const press = async () =>
    session.run("click", "--x", x, "--y", y, "--observation", await session.observe());

  const first = press();
  await person.sees('The policy asks before "Delete" is used.');
  await person.sees(`click {"x":${x},"y":${y},"button":"left","count":1}`);
  expect(await events()).toHaveLength(1);
  await person.button("Approve once").click();
  expect(await first).toMatchObject({ ok: true });

  // The button has the focus now.
  const second = session.run("key", "--keys", "space", "--observation", await session.observe());
  await person.button("Refuse").click();
  expect(await second).toMatchObject(denied("approve", { approval: "declined", dispatched: false }));
  expect((await events()).slice(1)).toEqual([["delete"]]);
});

test("a yes does not hold for a screen that has changed, nor from a viewer who may only watch", async ({
  connect,
}) => {
  const { session, events } = await openXev(connect, ...(await policy("approve:\n  keys: [ctrl+s]")));
  const [watcher, person] = [
    await BareClient.open(await urlOf(session, "--view-only")),
    await BareClient.open(await urlOf(session)),
  ];
  const press = session.run("key", "--keys", "CTRL+S", "--observation", await session.observe());
  const { id } = await until(() => person.status?.approval);
  expect(await watcher.refusal({ type: "approve", id })).toMatch(/watching/);
  person.send({ type: "approve", id: "a_earlier" });

  session.display.start("xterm", ["-T", "Other", "-e", "cat"]);
  await until(async () => (await session.display.focused()).title === "Other");
  person.send({ type: "approve", id });
  expect(await press).toMatchObject(stale("focus_changed"));
  expect(await events.strokes()).toBe("");
});

test("silence means no", async ({ connect }) => {
  const root = await scratch();
  await writeFile(join(root, "kept"), "");
  const flags = await policy("approve:\n  commands: [files_remove]\napproval_seconds: 1");
  const session = await connect(...plainApp(), ...flags, "--linux-file-root", root);
  // The time that a person is given is not the command's.
  expect(await session.run("files", "remove", "--path", "kept", "--timeout-ms", 900)).toMatchObject(
    denied("approve", { approval: "unanswered" }),
  );
  expect(existsSync(join(root, "kept"))).toBe(true);
});

test("a flow's retry does not ask again after a no, and the log has the run", async ({ connect, cli }) => {
  const flags = await policy("approve:\n  keys: [a]\napproval_seconds: 1");
  const session = await connect(...plainApp(), ...flags);
  const file = await writeFlow(cli, { steps: [{ do: "key", keys: "a", retry: 2 }] });
  const refused = await session.run("flow", "run", file);
  expect(refused).toMatchObject(denied("approve"));
  const { path } = await session.ok<{ path: string }>("audit", "verify");
  const entries = (await readFile(path, "utf8"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const run = refused.error?.details?.run;
  expect(entries.filter(({ type }) => type === "run" || type === "approval")).toMatchObject([
    { run, state: "running", file, digests: [hash("sha256", await readFile(file))] },
    { outcome: "asked", reason: "The policy asks before a." },
    { outcome: "unanswered" },
    { run, state: "failed", error: "policy_denied" },
  ]);
});

test("Escape leaves a menu with a guarded item unasked, and a batch is shown whole", async ({ connect }) => {
  const flags = await policy("approve:\n  commands: [batch]\n  controls: [Send by]");
  const session = await connect(...application(PYTHON, ...FORMS.Qt, join(await scratch(), "out")), ...flags);
  const person = await BareClient.open(await urlOf(session));
  const declined = async (...words: string[]) => {
    await until(() => person.status && !person.status.approval);
    const reply = session.run(...words, "--observation", await session.observe());
    const approval = await until(() => person.status?.approval);
    person.send({ type: "refuse", id: approval.id });
    expect(await reply).toMatchObject(denied("approve", { approval: "declined" }));
    return approval;
  };
  const item = { condition: "element", name: "Send by" };
  await session.act("click", "--name", "Order", "--role", "menuitem", "--until", JSON.stringify(item));
  await declined("key", "--keys", "b Escape");
  await session.act("key", "--keys", "Escape", "--until", JSON.stringify({ ...item, absent: true }));

  const steps = JSON.stringify([{ do: "type", text: "pay 900" }]);
  expect(await declined("batch", "--steps", steps)).toMatchObject({ action: expect.stringContaining(steps) });
});
