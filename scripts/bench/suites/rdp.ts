import { startDesktop } from "../../../test/rig/desktop.ts";
import { EDITOR, startProbe } from "../../../test/rig/probe.ts";
import { locate } from "../../../test/rig/programs.ts";
import { startXrdp } from "../../../test/rig/rdp.ts";
import { Session } from "../../../test/rig/session.ts";
import { interleave, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

const TEXT = "Bookkeeping: 1,100 items, all in, cost $44.00 & will ship soon! ".repeat(16).slice(0, 1000);

export default async function rdp(stage: Stage): Promise<Row[]> {
  const server = stage.own(await startXrdp());
  const probe = stage.own(await startProbe(server.env));
  const connect = () => Session.connect(stage.cli, server.flags, { input: server.password });

  /** The clock runs until the app has saved the text. */
  async function timeTyping(prepare: () => Promise<() => Promise<unknown>>) {
    await server.display.run("xdotool", "key", "ctrl+a", "Delete");
    await server.display.restingPixels();
    const typeAndSave = await prepare();
    let saved = "";
    const elapsed = await time(async () => (saved = await probe.saved(typeAndSave)));
    return { elapsed, isIntact: saved === TEXT };
  }

  async function ourTyping(): Promise<number> {
    const session = await connect();
    await session.act("click", "--x", EDITOR.x, "--y", EDITOR.y);
    const { elapsed, isIntact } = await timeTyping(async () => {
      const observation = await session.observe();
      return async () => {
        await session.ok("type", "--text", TEXT, "--observation", observation);
        await session.act("key", "--keys", "ctrl+s", "--allow-changed");
      };
    });
    await session.stop();
    if (!isIntact) throw new Error("The app did not get the text that rdp-cli typed.");
    return elapsed;
  }

  const { display } = stage.own(await startDesktop());
  async function peerTyping(): Promise<number> {
    const trust = `/cert:fingerprint:sha256:${server.certificate.fingerprint}`;
    const client = display.start(locate("xfreerdp"), [
      `/v:127.0.0.1:${server.port}`,
      "/u:ann",
      "/p:any",
      "/size:1280x800",
      trust,
    ]);
    await display.window("FreeRDP");
    await display.restingPixels(1000);
    const { elapsed } = await timeTyping(async () => async () => {
      await display.run("xdotool", "type", TEXT);
      await display.run("xdotool", "key", "ctrl+s");
    });
    await client.stop();
    return elapsed;
  }

  const typing = await interleave({ rounds: 3, warmUps: 0 }, { ours: ourTyping, peer: peerTyping });
  const connecting = await interleave(
    { rounds: 3, warmUps: 0 },
    {
      async ours() {
        const sessions: Session[] = [];
        const elapsed = await time(async () => sessions.push(await connect()));
        await sessions[0]?.stop();
        return elapsed;
      },
    },
  );
  return [
    {
      name: "type 1,000 ASCII characters and save, RDP to xrdp, CLI, loopback",
      ...typing,
      peerName: "xdotool type into xfreerdp",
      target: { atMost: 3000, unit: "ms" },
    },
    { name: "connect, RDP to xrdp, CLI, loopback", ...connecting },
  ];
}
