import { readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { startLink, WAN } from "../rig/link.ts";
import { processesUsing } from "../rig/processes.ts";
import { locate } from "../rig/programs.ts";
import { until } from "../rig/until.ts";
import { plainApp, script } from "./apps.ts";
import { AWKWARD, failure, openDesktop, owned, scratch } from "./fixtures.ts";
import { secretOf, test, urlOf } from "./viewer.ts";

const WAIT = ["wait", "--condition", "control"];

test("a handoff shows its message as text, and returns with the person's note", async ({
  connect,
  visit,
}) => {
  const session = await connect(...plainApp());
  const person = await visit(session);
  const message = "Log in <img src=x onerror=alert(1)> 请登录";
  const asking = session.ok("handoff", "--message", message, "--private");
  await person.sees(message);
  await person.takeOver();
  expect(await session.run("screenshot")).toMatchObject(failure("private"));
  await person.page.getByLabel("Note for the agent").fill("Done, 完成");
  await person.handBack();
  expect(await asking).toMatchObject({
    outcome: "handed_back",
    note: "Done, 完成",
    control: "agent",
    reached: true,
    reached_by: "viewer",
  });
  await session.screenshot();
});

test("a request outlives its call and a reload, and wait picks up the answer", { tags: "slow" }, async ({
  connect,
  visit,
}) => {
  const session = await connect(...plainApp());
  await visit(await urlOf(session, "--view-only"));
  const nobody = { reached: false, reason: expect.stringContaining("no display") };
  expect(await session.run("handoff", "--message", "Approve this", "--timeout-ms", 500)).toMatchObject(
    failure("timeout", /\w/, nobody),
  );
  expect(await session.status()).toMatchObject({ handoff: "Approve this" });
  expect(await session.run(...WAIT, "--timeout-ms", 100)).toMatchObject(failure("timeout"));

  const person = await visit(session);
  await person.page.reload();
  await person.sees("Approve this");
  const waiting = session.ok(...WAIT);
  await person.page.getByLabel("Note for the agent").fill("Not today");
  await person.button("Decline").click();
  expect(await waiting).toMatchObject({ outcome: "declined", note: "Not today" });

  expect(await session.ok("handoff", "--message", "Again", "--no-wait")).toMatchObject({
    outcome: null,
    reached: true,
  });
  await person.sees("Again");
  expect(await session.ok("handoff", "--withdraw")).toMatchObject({ outcome: "withdrawn" });
  await person.button("Decline").waitFor({ state: "hidden" });
  expect(await session.run("handoff")).toMatchObject(failure("usage", "--message is required"));
});

test("a private handoff to someone who already has control makes it private", async ({ connect, visit }) => {
  const session = await connect(...plainApp());
  const person = await visit(session);
  await person.takeOver();
  await session.ok("handoff", "--message", "Now the password", "--private", "--no-wait");
  await person.sees("only you can see");
  expect(await session.run("screenshot")).toMatchObject(failure("private"));
});

test("a handoff that nobody has taken up fails when the app ends", async ({ connect }) => {
  const session = await connect(...plainApp());
  const asking = session.run("handoff", "--message", "Anyone?");
  await expect.poll(() => session.status()).toMatchObject({ handoff: "Anyone?" });
  process.kill(Number((await session.status()).app?.pid));
  expect(await asking).toMatchObject(failure("disconnected", "has ended"));
});

test("with nobody watching, the notify command gets the request and a URL on its standard input", async ({
  connect,
  visit,
  cli,
}) => {
  const session = await connect(...plainApp());
  const notice = join(await scratch(), "notice");
  const ask = (command: string) =>
    cli.ok(session.args("handoff", "--message", AWKWARD, "--no-wait"), { env: { RDPCLI_NOTIFY: command } });
  expect(await ask("exit 3")).toMatchObject({ reached: false, reason: expect.stringContaining("status 3") });
  const reply = await ask(`cat > ${notice}`);
  expect(reply).toMatchObject({ reached: true, reached_by: "notify" });

  const { url, ...rest } = JSON.parse(await readFile(notice, "utf8"));
  expect(rest).toEqual({ version: 1, session: session.id, message: AWKWARD, private: false });
  expect(JSON.stringify(reply)).not.toContain(secretOf(url));
  await (await visit(url)).takeOver();
});

test("a local app does not inherit the notify command", async ({ cli }) => {
  const file = join(await scratch(), "variables");
  const flags = ["connect", "--local", ...script('env > "$1"; exec xlogo', file)];
  const { session } = await cli.ok<{ session: string }>(flags, {
    env: { RDPCLI_NOTIFY: "notify hook-secret" },
  });
  await cli.ok(["disconnect", "--session", session, "--force"]);
  expect(await readFile(file, "utf8")).not.toContain("hook-secret");
});

test("the viewer opens as a window with its secret in no process list, and goes with the session", async ({
  connect,
  cli,
}) => {
  const { display } = await openDesktop();
  const session = await connect(...plainApp(), "--size", "640x480");
  const env = { DISPLAY: display.name, XAUTHORITY: display.xauthority };
  const { url, id, opened } = await cli.ok<Record<string, string>>(
    session.args("watch", "--viewer", "window"),
    { env },
  );
  expect(opened).toBe("window");
  // A browser's own window would add its name to the title.
  const { box } = await display.window("^The agent has control.*rdp-cli$");
  expect(box.width).toBe(980);
  const folder = join(cli.runtimeDir, `${id}`);
  const browsers = await processesUsing(folder);
  expect(browsers).not.toEqual([]);
  expect(JSON.stringify(browsers)).not.toContain(secretOf(`${url}`));
  await expect.poll(() => readdir(folder)).toEqual(["profile"]);

  await session.ok("viewer", "revoke");
  expect(await cli.ok(session.args("handoff", "--message", "Look", "--no-wait"), { env })).toMatchObject({
    reached_by: "window",
  });
  await session.ok("disconnect", "--force");
  await expect.poll(() => processesUsing(join(cli.runtimeDir, "v_"))).toEqual([]);
  expect((await readdir(cli.runtimeDir)).filter((name) => name.startsWith("v_"))).toEqual([]);
});

test("without Chromium it is the default browser, and without a display only the URL", async ({
  connect,
  cli,
  visit,
}) => {
  const session = await connect(...plainApp());
  const watch = (env: NodeJS.ProcessEnv) => cli.ok(session.args("watch", "--viewer", "window"), { env });
  expect(await watch({})).toMatchObject({
    url: expect.stringMatching(/^http:/),
    opened: null,
    reason: expect.stringContaining("no display"),
  });

  const bin = await scratch();
  const env = { DISPLAY: ":0", PATH: bin };
  expect(await watch(env)).toMatchObject({ opened: null, reason: "No browser was found." });
  await writeFile(join(bin, "xdg-open"), `#!/bin/sh\necho "$1" > ${bin}/given\n`, { mode: 0o755 });
  expect(await watch(env)).toMatchObject({ opened: "browser" });
  const file = (await until(() => readFile(join(bin, "given"), "utf8"))).trim();
  await (await visit(`file://${file}`)).seesScreen();

  await symlink(locate("false"), join(bin, "chromium"));
  expect(await watch(env)).toMatchObject({ opened: null, reason: "chromium ended with status 1." });
});

test("a refusal is kept until the agent has heard it, whatever the person does next", async ({
  connect,
  visit,
}) => {
  const session = await connect(...plainApp());
  const person = await visit(session);
  await session.ok("handoff", "--message", "Submit?", "--no-wait");
  await person.page.getByLabel("Note for the agent").fill("Do not submit");
  await person.button("Decline").click();
  await person.takeOver();
  await person.handBack();
  await person.button("Pause").click();
  await person.sees("Paused");
  expect(await session.ok(...WAIT)).toMatchObject({
    outcome: "declined",
    note: "Do not submit",
    control: "paused",
  });
  expect(await session.run(...WAIT, "--timeout-ms", 200)).toMatchObject(failure("timeout"));
});

test("a request that is replaced gets neither the answer nor the note of the next", async ({
  connect,
  visit,
}) => {
  const session = await connect(...plainApp());
  const person = await visit(session);
  const first = session.ok("handoff", "--message", "First question");
  await person.sees("First question");
  await person.page.getByLabel("Note for the agent").fill("About the first");
  const second = session.ok("handoff", "--message", "Second question");
  expect(await first).toMatchObject({ outcome: "withdrawn", note: null });
  await person.sees("Second question");
  await person.button("Decline").click();
  expect(await second).toMatchObject({ outcome: "declined", note: null });
});

test("a plain disconnect does not end the session under a person whose page is reloading", {
  tags: "slow",
}, async ({ connect, visit }) => {
  const session = await connect(...plainApp());
  const person = await visit(session);
  await person.takeOver();
  await person.page.reload();
  await person.sees("You left while you had control");
  expect(await session.run("disconnect")).toMatchObject(failure("busy", "without handing back"));
  await person.takeOver();
  await person.handBack();
  await session.ok("disconnect");
});

test("a person is told that keys were dropped while the desktop was out of reach", { tags: "slow" }, async ({
  connect,
  visit,
  sshd,
}) => {
  const link = await owned(startLink(sshd.port, WAN));
  const person = await visit(await connect(...sshd.flags(link.port), ...plainApp()));
  await person.takeOver();
  link.cut();
  await person.sees("did not arrive");
});
