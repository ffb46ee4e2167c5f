import { join } from "node:path";
import { EDITOR, startProbe } from "../../../test/rig/probe.ts";
import { output } from "../../../test/rig/programs.ts";
import { Session } from "../../../test/rig/session.ts";
import { startTigerVnc, startWayvnc, startX11vnc, type VncStage } from "../../../test/rig/vnc.ts";
import { interleave, type Trial, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

const SERVERS = { TigerVNC: startTigerVnc, x11vnc: startX11vnc, wayvnc: startWayvnc };
const TEXT = "The 5 quick Brown foxes (all of them!) jump over the lazy dog's back. "
  .repeat(15)
  .slice(0, 1000);

/** Each picture follows a key, so that none can be served from the one before. */
async function screenshots(stage: Stage, session: Session, { port }: VncStage): Promise<Row[]> {
  const call = await stage.connectedClient(session);
  const out = join(stage.cli.folder, "shot");
  const afterKey =
    (capture: () => Promise<unknown>): Trial =>
    async () => {
      await session.act("key", "--keys", "x", "--out", `${out}.png`);
      return time(capture);
    };
  const times = await interleave(
    { rounds: 9 },
    {
      CLI: afterKey(() => session.screenshot()),
      "open connection": afterKey(() => call("screenshot", { out: `${out}.png` })),
      gvnccapture: afterKey(() =>
        output("gvnccapture", ["-q", `127.0.0.1:${port - 5900}`, `${out}-peer.png`]),
      ),
      // With its usual encodings it waits for ever on TigerVNC. Raw is what it prefers on loopback.
      vncsnapshot: afterKey(() =>
        output("vncsnapshot", ["-quiet", "-encodings", "raw", `127.0.0.1::${port}`, `${out}.jpg`]),
      ),
    },
  );
  return (["CLI", "open connection"] as const).flatMap((way) =>
    (["gvnccapture", "vncsnapshot"] as const).map((peerName) => ({
      name: `VNC screenshot, ${way}, TigerVNC`,
      ours: times[way],
      peer: times[peerName],
      peerName,
      target: { timesFaster: 5 },
    })),
  );
}

export default async function vnc(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const [name, start] of Object.entries(SERVERS)) {
    const server = stage.own(await start());
    const session = stage.own(await Session.connect(stage.cli, server.flags, { input: server.password }));
    const probe = stage.own(await startProbe(server.env));
    const settled = (...words: (string | number)[]) =>
      session.act(...words, "--allow-changed", "--out", "x.png");
    await settled("click", "--x", EDITOR.x, "--y", EDITOR.y);
    const { ours } = await interleave(
      { rounds: 3, warmUps: 0 },
      {
        // Until the app has saved the text, which it does only after the last character.
        async ours() {
          await settled("key", "--keys", "ctrl+a Delete");
          const observation = await session.observe();
          return time(async () => {
            await session.ok("type", "--text", TEXT, "--observation", observation);
            const saved = await probe.saved(() => session.act("key", "--keys", "ctrl+s", "--allow-changed"));
            if (saved !== TEXT) throw new Error(`The app behind ${name} did not get the text.`);
          });
        },
      },
    );
    rows.push({
      name: `type and save 1,000 ASCII characters, ${name}`,
      ours,
      target: { atMost: 3000, unit: "ms" },
    });
    if (name === "TigerVNC") rows.push(...(await screenshots(stage, session, server)));
  }
  return rows;
}
