import { once } from "node:events";
import { canvasPixels } from "../../../test/rig/browser.ts";
import { difference } from "../../../test/rig/pixels.ts";
import { mixedText } from "../../../test/rig/sample-text.ts";
import { until } from "../../../test/rig/until.ts";
import { interleave, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";
import { Contenders, PEER_NAME } from "../viewer/contenders.ts";
import type { ProbedPage } from "../viewer/probe.ts";
import { openViewerSocket } from "../viewer/socket.ts";

/** A turn of the wheel every 10 ms, which is more often than gedit can draw. */
const WHEEL = ["mousemove", "640", "400", "click", "--repeat", "300", "--delay", "10"];

/** Whole frames, of gedit full of text: the first, and those of scrolling. */
export default async function viewerFrames(stage: Stage): Promise<Row[]> {
  const { session } = await stage.openGedit("loopback", mixedText(400_000).replaceAll(/\n(.*\n)/g, " $1"));
  const { display } = session;
  const contenders = await Contenders.start(stage, session);
  const firstFrame = await interleave(
    { rounds: 7 },
    {
      ours: () => contenders.visit(contenders.ours, (page) => page.firstFrameMs),
      peer: () => contenders.visit(contenders.peer, (page) => page.firstFrameMs),
    },
  );

  let turns = 0;
  const scroll = async (page: ProbedPage) => {
    const before = await page.frames();
    const elapsed = await time(() => display.run("xdotool", ...WHEEL, turns++ % 2 ? "4" : "5"));
    return (((await page.frames()) - before) * 1000) / elapsed;
  };
  const peer = await contenders.visit(
    contenders.peer,
    async (page) => (await interleave({ rounds: 3 }, { fps: () => scroll(page) })).fps,
  );
  let backlog = 0;
  const ours = await contenders.visit(contenders.ours, async (page) => {
    const beside = async () => {
      const countBacklog = await stallViewer(contenders.ours.url);
      const rate = await scroll(page);
      backlog = Math.max(backlog, await countBacklog());
      return rate;
    };
    const rates = await interleave({ rounds: 5 }, { alone: () => scroll(page), beside });
    await until(async () => difference(await canvasPixels(page.page), await display.pixels()) === null);
    return rates;
  });

  const fps = (atLeast: number) => ({ atLeast, unit: "frames/s" });
  return [
    {
      name: "viewer: opening to the first frame",
      ...firstFrame,
      peerName: PEER_NAME,
      target: { timesFaster: 2 },
    },
    {
      name: "viewer: scrolling text, exact at rest",
      ours: ours.alone,
      peer,
      peerName: PEER_NAME,
      target: fps(30),
    },
    {
      name: "viewer: scrolling beside a stalled viewer",
      ours: ours.beside,
      peer: ours.alone,
      peerName: "rdp-cli alone",
      target: fps(Math.round(ours.alone * 0.9)),
    },
    {
      name: "viewer: sent to the stalled viewer",
      ours: backlog,
      peer: Math.round(ours.beside * 3),
      peerName: "sent to the other",
      target: { atMost: 2, unit: "frames" },
    },
  ];
}

/** Stops reading after the first frame. The result reads on, and counts the frames that were sent in all. */
async function stallViewer(url: string): Promise<() => Promise<number>> {
  const socket = openViewerSocket(url, "stalled");
  let frames = 0;
  socket.on("message", (_data, isBinary) => (frames += Number(isBinary)));
  await until(() => frames > 0);
  socket.pause();
  return async () => {
    socket.resume();
    socket.close();
    await once(socket, "close");
    return frames;
  };
}
