import { readFile, stat } from "node:fs/promises";
import { mixedText } from "../../../test/rig/sample-text.ts";
import { until } from "../../../test/rig/until.ts";
import { driversOf, INTERFACES, throughEach } from "../interfaces.ts";
import { interleave, type Trial, time } from "../measure.ts";
import { startPeer } from "../peer.ts";
import type { Row } from "../report.ts";
import { ROUTES, type Route, type Stage } from "../stage.ts";

const TEXT = mixedText(1000);

async function measure(stage: Stage, route: Route): Promise<Row[]> {
  const { session, file } = await stage.openGedit(route, "");
  const { display } = session;
  const drivers = await driversOf(stage, session);
  const peer = await startPeer(stage, route, display);

  let clicks = 0;
  async function timedClick(click: (x: number) => Promise<unknown>): Promise<number> {
    // Far enough apart not to be a double click.
    const x = 200 + (++clicks % 20) * 40;
    const elapsed = await time(() => click(x));
    await until(async () => (await display.pointer()).x === x);
    return elapsed;
  }
  const click = await interleave(
    { rounds: 15 },
    {
      ...throughEach(drivers, (driver) => async () => {
        const { send } = await driver.look();
        return timedClick((x) => send("click", { x, y: 300 }));
      }),
      // Not `xdotool click`, which sleeps for 100 ms.
      peer: () => timedClick((x) => peer(`xdotool mousemove ${x} 300 mousedown 1 mouseup 1`)),
    },
  );

  const garbled = { ours: 0, peer: 0 };
  function typingTrial(who: keyof typeof garbled, type: (observation: string) => Promise<unknown>): Trial {
    return async () => {
      await display.run("xdotool", "key", "ctrl+a", "BackSpace");
      await display.restingPixels();
      const observation = await session.observe();
      const elapsed = await time(() => type(observation));
      const { mtimeMs } = await stat(file);
      await display.run("xdotool", "key", "ctrl+s");
      await until(async () => (await stat(file)).mtimeMs > mtimeMs);
      await display.restingPixels();
      if ((await readFile(file, "utf8")) !== `${TEXT}\n`) garbled[who]++;
      return elapsed;
    };
  }
  const rounds = 3;
  const typing = await interleave(
    { rounds, warmUps: 0 },
    {
      ours: typingTrial("ours", (observation) =>
        session.ok("type", "--text", TEXT, "--observation", observation),
      ),
      // The default delay, since without it xdotool loses most characters that the keymap lacks.
      peer: typingTrial("peer", () => peer("xdotool type --file -", TEXT)),
    },
  );
  if (garbled.ours > 0) throw new Error("gedit did not get the text that rdp-cli typed.");

  const typist = `xdotool type (text intact in ${rounds - garbled.peer} of ${rounds})`;
  return [
    ...INTERFACES.map((way) => ({
      name: `click, ${way}, ${route}`,
      ours: click[way],
      peer: click.peer,
      peerName: "xdotool",
    })),
    {
      name: `type 1,000 mixed characters, CLI, ${route}`,
      ...typing,
      peerName: typist,
      target: route === "loopback" ? { timesFaster: 5 } : undefined,
    },
  ];
}

export default async function input(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const route of ROUTES) rows.push(...(await measure(stage, route)));
  return rows;
}
