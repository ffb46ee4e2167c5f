import { constants, writeSync } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { locate } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { interleave } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";
import { processorMs, TICK_MS } from "../usage.ts";
import { Contenders, PEER_NAME } from "../viewer/contenders.ts";
import { type Served, startNoVnc } from "../viewer/novnc.ts";
import type { ProbedPage } from "../viewer/probe.ts";

const ROUNDS = 31;
const STILL_MS = 10_000;
/** Some eight seconds after it was last busy, Node collects its garbage once, in under 0.1 s. */
const SETTLE_MS = 12_000;
const FIRST_LINE = { x: 0, y: 0, width: 600, height: 18 };
const EAGER = ["-wait", "1", "-defer", "1", "-nonap"];

/** Delay and idle cost, in an xterm, which has no blinking caret to be taken for a change. */
export default async function viewer(stage: Stage): Promise<Row[]> {
  const terminal = application(locate("xterm"), "-e", "sh", "-c", 'tty > "$HOME/tty"; exec cat');
  const session = stage.own(await Session.connect(stage.cli, [...stage.sshd.flags(), ...terminal]));
  await session.display.restingPixels();
  const tty = await open(
    (await readFile(join(stage.sshd.home, "tty"), "utf8")).trim(),
    constants.O_WRONLY | constants.O_NOCTTY,
  );
  stage.own({ stop: () => tty.close() });
  const contenders = await Contenders.start(stage, session);

  /** The pauses differ, so that the trials fall evenly over the cycle of a server that polls. */
  const median = async (trial: () => Promise<number>) => {
    writeSync(tty.fd, "\x1bc");
    let round = 0;
    const spaced = () => delay(100 + ((round++ * 37) % 60)).then(trial);
    return (await interleave({ rounds: ROUNDS, warmUps: 3 }, { spaced })).spaced;
  };
  const delays = async (probed: ProbedPage, served: Served) => {
    const { page } = probed;
    const change = await median(async () => {
      let writtenAt = 0;
      const shownAt = await probed.changeAfter(FIRST_LINE, () => {
        writtenAt = performance.timeOrigin + performance.now();
        writeSync(tty.fd, "#");
      });
      return shownAt - writtenAt;
    });
    if (served === contenders.ours) await page.getByRole("button", { name: "Take over" }).click();
    await page.locator(served === contenders.ours ? ".yours canvas" : "#screen canvas").click();
    const echo = await median(
      async () =>
        (await probed.changeAfter(FIRST_LINE, () => page.keyboard.press("m"))) - (await probed.lastKeyAt()),
    );
    return { change, echo };
  };
  const still = async (probed: ProbedPage, { pid }: Served) => {
    await delay(SETTLE_MS);
    const [frames, cpu] = [await probed.frames(), await processorMs(pid)];
    await delay(STILL_MS);
    return { frames: (await probed.frames()) - frames, cpu: (await processorMs(pid)) - cpu };
  };

  const idle = await contenders.both(still);
  const { ours, peer } = await contenders.both(delays);
  const eagerly = await startNoVnc(stage, session.display, EAGER);
  const eager = await contenders.visit(eagerly, (page) => delays(page, eagerly));
  const half = { peerName: PEER_NAME, target: { timesFaster: 2 } };
  const eagerName = `the same, with ${EAGER.join(" ")}`;
  return [
    { name: "viewer: a change to its pixel", ours: ours.change, peer: peer.change, ...half },
    { name: "viewer: a change to its pixel", ours: ours.change, peer: eager.change, peerName: eagerName },
    { name: "viewer: key to echo", ours: ours.echo, peer: peer.echo, ...half },
    { name: "viewer: key to echo", ours: ours.echo, peer: eager.echo, peerName: eagerName },
    {
      name: "viewer: 10 s of a still screen",
      ours: idle.ours.frames,
      peer: idle.peer.frames,
      peerName: PEER_NAME,
      target: { atMost: 0, unit: "frames" },
    },
    {
      name: "viewer: 10 s of a still screen, processor time",
      ours: idle.ours.cpu,
      peer: idle.peer.cpu,
      peerName: "x11vnc",
      target: { atMost: TICK_MS, unit: "ms" },
    },
  ];
}
