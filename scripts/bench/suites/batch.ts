import assert from "node:assert/strict";
import { join } from "node:path";
import { Session } from "../../../test/rig/session.ts";
import { rowAt, ticketEvents, ticketForm } from "../../../test/rig/ticket-form.ts";
import { until } from "../../../test/rig/until.ts";
import { interleave, type Trial, time } from "../measure.ts";
import { fastestScrot, startPeer } from "../peer.ts";
import type { Row } from "../report.ts";
import { ROUTES, type Route, type Stage } from "../stage.ts";

type Step =
  { do: "click"; x: number; y: number } | { do: "type"; text: string } | { do: "key"; keys: string };

const TEXTS = [
  "Ada Byron",
  "12 Mill Lane",
  "Leeds",
  "LS1 4AP",
  "0113 496 0000",
  "ada@example.org",
  "3",
  "blue",
  "No rush",
];
/** A click and some text for each of nine fields, then a key and Save. */
const STEPS: Step[] = [
  ...TEXTS.flatMap((text, index): Step[] => [
    { do: "click", ...rowAt(index + 1) },
    { do: "type", text },
  ]),
  { do: "key", keys: "Tab" },
  { do: "click", ...rowAt(10) },
];

function xdotool(step: Step): string {
  if (step.do === "click") return `xdotool mousemove ${step.x} ${step.y} mousedown 1 mouseup 1`;
  return step.do === "key" ? `xdotool key --delay 0 ${step.keys}` : `xdotool type --delay 0 '${step.text}'`;
}

async function measure(stage: Stage, route: Route): Promise<Row> {
  const { sshd, cli } = stage;
  const file = join(sshd.home, `${route}.events`);
  const session = stage.own(
    await Session.connect(cli, [...sshd.flags(stage.ports[route]), ...ticketForm(file)]),
  );
  const peer = await startPeer(stage, route, session.display);
  const scrot = await fastestScrot(peer);
  const shot = join(cli.folder, "form.png");

  const trial =
    (fill: (observation: string) => Promise<unknown>): Trial =>
    async () => {
      const clear = TEXTS.flatMap((_, index) => [
        { do: "click", ...rowAt(index + 1) },
        { do: "key", keys: "ctrl+a Delete" },
      ]);
      await session.act("batch", "--steps", JSON.stringify(clear));
      await session.display.restingPixels();
      const [{ length }, observation] = [await ticketEvents(file), await session.observe()];
      const elapsed = await time(() => fill(observation));
      assert.deepEqual(await until(async () => (await ticketEvents(file))[length]), ["save", ...TEXTS]);
      return elapsed;
    };
  const medians = await interleave(
    { rounds: 5, warmUps: 0 },
    {
      ours: trial((observation) =>
        session.ok("batch", "--steps", JSON.stringify(STEPS), "--observation", observation, "--out", shot),
      ),
      peer: trial(async () => {
        for (const step of STEPS) {
          await peer(xdotool(step));
          await scrot.shoot(shot);
        }
      }),
    },
  );
  return {
    name: `a 20-step form as a batch, CLI, ${route}`,
    ...medians,
    peerName: `xdotool and ${scrot.name} for each step`,
    target: route === "WAN" ? { timesFaster: 3 } : undefined,
  };
}

export default async function batch(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const route of ROUTES) rows.push(await measure(stage, route));
  return rows;
}
