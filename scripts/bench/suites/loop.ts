import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { crop, difference } from "../../../test/rig/pixels.ts";
import { driversOf, type Image, INTERFACES, pixelsOf, throughEach } from "../interfaces.ts";
import { interleave, type Trial, time } from "../measure.ts";
import { fastestScrot, startPeer } from "../peer.ts";
import type { Row } from "../report.ts";
import { ROUTES, type Route, type Stage } from "../stage.ts";

const USUAL_SLEEP_MS = 2000;
/** gedit's text, without the title and status bars. */
const TEXT_AREA = { x: 30, y: 50, width: 1200, height: 700 };
const LINES = Array.from(
  { length: 30 },
  (_, line) => `${line} ${"The quick brown fox jumps over the lazy dog. ".repeat(2)}`,
);

async function measure(stage: Stage, route: Route): Promise<Row[]> {
  const { session } = await stage.openGedit(route, LINES.join("\n"));
  const { display } = session;
  const drivers = await driversOf(stage, session);
  const peer = await startPeer(stage, route, display);
  const scrot = await fastestScrot(peer);
  const out = join(stage.cli.folder, "result.png");

  let steps = 0;
  const inputs = {
    key: () => ({ command: "key" as const, args: { keys: "x" }, xdotool: "key --delay 0 x" }),
    click() {
      // Another line each time, so that the highlight of the current line moves.
      const [x, y] = [300, 80 + (++steps % 12) * 40];
      return {
        command: "click" as const,
        args: { x, y },
        xdotool: `mousemove ${x} ${y} mousedown 1 mouseup 1`,
      };
    },
  };
  type Input = ReturnType<(typeof inputs)[keyof typeof inputs]>;

  const rows: Row[] = [];
  for (const [name, next] of Object.entries(inputs)) {
    const missed = { ours: 0, peer: 0 };
    async function timed(who: keyof typeof missed, step: (input: Input) => Promise<Image>): Promise<number> {
      let image: Image = "";
      const elapsed = await time(async () => (image = await step(next())));
      const [shown, truth] = [await pixelsOf(image), await display.restingPixels(100)];
      if (difference(crop(shown, TEXT_AREA), crop(truth, TEXT_AREA))) missed[who]++;
      return elapsed;
    }
    const glued: Trial = () =>
      timed("peer", async ({ xdotool }) => {
        await peer(`xdotool ${xdotool}`);
        if (route === "loopback") await sleep(USUAL_SLEEP_MS);
        await scrot.shoot(out);
        return out;
      });
    const medians = await interleave(
      { rounds: route === "WAN" ? 11 : 7 },
      {
        ...throughEach(drivers, (driver) => async () => {
          const { step } = await driver.look();
          return timed("ours", ({ command, args }) => step(command, args));
        }),
        peer: glued,
      },
    );
    if (missed.ours > 0) throw new Error(`${missed.ours} of rdp-cli's images did not show the result.`);
    const against = {
      peer: medians.peer,
      peerName: `xdotool, ${route === "WAN" ? "no" : "2 s"} sleep, ${scrot.name}`,
      target: { timesFaster: route === "WAN" ? 1 : 15 },
    };
    for (const way of INTERFACES)
      rows.push({ name: `${name} and its result, ${way}, ${route}`, ours: medians[way], ...against });
  }
  return rows;
}

export default async function loop(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const route of ROUTES) rows.push(...(await measure(stage, route)));
  return rows;
}
