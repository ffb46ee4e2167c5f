import { expect } from "vitest";
import { failure, owned, test } from "../e2e/fixtures.ts";
import { startGnome } from "../rig/gnome.ts";
import { startLink, UNSHAPED } from "../rig/link.ts";
import { EDITOR, startProbe } from "../rig/probe.ts";
import { Session } from "../rig/session.ts";
import { startTigerVnc, startWayvnc, vncFlags } from "../rig/vnc.ts";

test("a link that goes silent is noticed, and made anew", async ({ cli }) => {
  const server = await owned(startTigerVnc());
  const link = await owned(startLink(server.port, UNSHAPED));
  const session = await owned(Session.connect(cli, vncFlags(link.port)));
  const mend = link.outage("silent");
  await expect.poll(() => session.status(), { timeout: 30_000 }).toMatchObject({ state: "reconnecting" });
  mend();
  await expect.poll(() => session.status(), { timeout: 25_000 }).toMatchObject({ state: "connected" });
});

test.for([
  ["sway", startWayvnc],
  ["GNOME", startGnome],
] as const)(
  "long text does not make %s end an app that hangs, and the reply says how much went",
  async ([, start], { cli }) => {
    const server = await owned(start());
    const session = await owned(Session.connect(cli, server.flags, { input: server.password }));
    const probe = await owned(startProbe(server.env));
    await session.act("click", "--x", EDITOR.x, "--y", EDITOR.y, "--allow-changed", "--out", "clicked.png");
    const text = "Ab".repeat(2000);
    probe.app.child.kill("SIGSTOP");
    const reply = await session.run("type", "--text", text, "--observation", await session.observe());
    probe.app.child.kill("SIGCONT");
    expect(reply).toMatchObject(failure("not_delivered", "held back", { dispatched: true }));
    expect(await probe.saved(() => session.act("key", "--keys", "ctrl+s", "--allow-changed"))).toBe(
      text.slice(0, Number(reply.error?.details?.characters_sent)),
    );
  },
);
