import { rm } from "node:fs/promises";
import { join } from "node:path";
import { difference, readPng } from "../../../test/rig/pixels.ts";
import { until } from "../../../test/rig/until.ts";
import { interleave, type Trial, time } from "../measure.ts";
import { fastestScrot, startPeer } from "../peer.ts";
import type { Row } from "../report.ts";
import { ROUTES, type Route, type Stage } from "../stage.ts";

const TIMES_FASTER = { loopback: { client: 5, cli: 1 }, WAN: { client: 2.5, cli: 1.5 } };
const WORDS =
  "the report was approved after a long review of quarterly figures by our Zurich office in 2019".split(" ");

let seed = 1;

/** Different at every call, and the same in every run. It nearly fills a line of the screen. */
function sentence(): string {
  const words = Array.from({ length: 40 }, () => {
    seed = (seed * 48271) % 2147483647;
    return WORDS[seed % WORDS.length];
  });
  return `${words.join(" ").slice(0, 119)}.`;
}

async function measure(stage: Stage, route: Route): Promise<Row[]> {
  const { session } = await stage.openGedit(route, Array.from({ length: 4000 }, sentence).join("\n"));
  const { display } = session;
  const call = await stage.connectedClient(session);
  const scrot = await fastestScrot(await startPeer(stage, route, display));
  const out = join(stage.cli.folder, "measured.png");

  /** Every screenshot follows a change of its own, and must show the screen exactly as it is after it. */
  function trial(change: (observation: string) => Promise<unknown>, shoot: () => Promise<unknown>): Trial {
    return async () => {
      await rm(out, { force: true });
      const observation = await session.observe();
      const before = await display.pixels();
      await change(observation);
      await until(async () => difference(before, await display.pixels()));
      const after = await display.restingPixels();
      const elapsed = await time(shoot);
      const shown = await readPng(out);
      if (difference(shown, after) && difference(shown, await display.pixels())) {
        throw new Error(`The screenshot is not the screen: ${shoot}`);
      }
      return elapsed;
    };
  }

  async function rows(what: string, change: (observation: string) => Promise<unknown>, rounds: number) {
    const { client, cli, peer } = await interleave(
      { rounds },
      {
        client: trial(change, () => call("screenshot", { out })),
        cli: trial(change, () => session.ok("screenshot", "--out", out)),
        peer: trial(change, () => scrot.shoot(out)),
      },
    );
    const row = (how: string, ours: number, timesFaster: number): Row => ({
      name: `screenshot after ${what}, ${how}, ${route}`,
      ...{ ours, peer, peerName: scrot.name, target: { timesFaster } },
    });
    return [
      row("connected client", client, TIMES_FASTER[route].client),
      row("CLI", cli, TIMES_FASTER[route].cli),
    ];
  }

  // What is typed replaces the first line, so that nothing scrolls.
  const selectLine = () => display.run("xdotool", "key", "Home", "shift+End");
  const typeHere = async (observation: string) => {
    await selectLine();
    await session.ok("type", "--text", sentence(), "--observation", observation);
  };
  const typeThere = async () => {
    await selectLine();
    await display.run("xdotool", "type", "--delay", "1", sentence());
  };
  const turnPage = () => display.run("xdotool", "key", "Page_Down");

  return [
    ...(await rows("a line typed by rdp-cli", typeHere, 11)),
    ...(await rows("a line typed on the host", typeThere, 11)),
    ...(await rows("a whole new page", turnPage, 7)).map((row) => ({ ...row, target: undefined })),
  ];
}

export default async function screenshot(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const route of ROUTES) rows.push(...(await measure(stage, route)));
  return rows;
}
