import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { failure, owned, test } from "../e2e/fixtures.ts";
import { CLI_PATH } from "../rig/cli.ts";
import { startProbe } from "../rig/probe.ts";
import { Session } from "../rig/session.ts";
import { startUnpacked } from "../rig/unpacked.ts";
import { startWayvnc } from "../rig/vnc.ts";

/** Not a loopback address, though in the test's own network it leads nowhere else. */
const ADDRESS = "192.0.2.1";

test("VNC without TLS crosses a network only when it is allowed to", async ({ cli }) => {
  const script = `ip link set lo up; ip address add ${ADDRESS}/32 dev lo
    mount -t tmpfs tmpfs /tmp/.X11-unix
    mkfifo ready
    Xtigervnc -displayfd 1 -nolisten tcp -interface ${ADDRESS} -rfbport 5900 -SecurityTypes None >ready &
    read -r _ <ready
    connect() { '${process.execPath}' '${CLI_PATH}' connect --protocol vnc --host ${ADDRESS} "$@"; }
    connect || connect --allow-unencrypted`;
  // Krfb's set has `ip`.
  const { stdout, stderr } = await startUnpacked("krfb", script, { env: cli.env, hasOwnNetwork: true })
    .outcome;
  const replies = stdout.toString().trim().split("\n");
  expect(
    replies.map((line) => JSON.parse(line)),
    stderr,
  ).toMatchObject([
    { error: failure("policy_denied", "unencrypted", { reason: "unencrypted" }).error },
    { data: { capabilities: { security: "None" } } },
  ]);
});

test("a flow runs on a Wayland desktop, and the audit log has its steps", async ({ cli }) => {
  const server = await owned(startWayvnc());
  const session = await owned(Session.connect(cli, server.flags, { input: server.password }));
  const events = await (await owned(startProbe(server.env))).events();
  const steps = [
    { do: "wait", condition: "text", text: "Approve" },
    { do: "click", name: "Approve" },
  ];
  await writeFile(join(cli.folder, "approve.json"), JSON.stringify({ version: 1, name: "approve", steps }));
  await session.ok("flow", "run", "approve.json");
  await expect.poll(events).toEqual(["clicked Approve"]);
  const log = await readFile((await session.ok<{ path: string }>("audit", "verify")).path, "utf8");
  expect(log).toMatch(/"click".*"Approve"/);
  expect(log).not.toContain(server.password);
});
