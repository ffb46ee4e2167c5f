import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as think } from "node:timers/promises";
import { startDesktop } from "../../../test/rig/desktop.ts";
import { type Box, crop, difference, readPng } from "../../../test/rig/pixels.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { type FarSide, middle } from "../../../test/scenes/far-side.ts";
import { commandLine, NativeApp } from "../../../test/scenes/native-app.ts";
import { WebPage } from "../../../test/scenes/web-page.ts";
import { APP_ERRANDS, PAGE_ERRANDS, type Planned, plan, type Step } from "../errands.ts";
import type { Count } from "../report.ts";
import type { Stage } from "../stage.ts";

const LOOPS = ["--out on each input", "a screenshot after each input"] as const;
const PAGE_STEPS = 90;
const APP_STEPS = 40;
const SEED = process.env.GUARD_SEED ?? "1";
/** No caret is larger. */
const CARET = { width: 12, height: 24 };
const LINE = 20;

interface Run {
  stage: Stage;
  loop: (typeof LOOPS)[number];
  steps: number;
  refused: { rightly: number; falsely: number };
}

/**
 * A refusal is right only if the input before it rearranged content, and xwd shows that the cited image
 * lacks the result: in or next to the rows of the pointer's target, or anywhere for keys. The guard's own code has no say.
 */
async function reallyChanged(far: FarSide<never>, image: string, last?: Step<unknown>, target?: Box) {
  if (!last?.rearranges) return false;
  const [seen, real] = await Promise.all([readPng(image), far.display.pixels()]);
  const y = Math.max(0, (target?.y ?? 0) - LINE);
  const rows = { x: 0, y, width: seen.width, height: target ? target.height + 2 * LINE : seen.height };
  const box = difference(crop(seen, rows), crop(real, rows));
  return box !== null && (box.width > CARET.width || box.height > CARET.height);
}

async function work<Place>(run: Run, session: Session, far: FarSide<Place>, steps: Planned<Place>[]) {
  const call = await run.stage.connectedClient(session);
  const out = join(run.stage.cli.folder, `${session.id}.png`);
  const observationOf = (data: unknown) => (data as { observation: string }).observation;
  const look = async () => observationOf(await call("screenshot", { out }));
  const settles = run.loop === LOOPS[0];

  let observation = await look();
  for (const [index, step] of steps.entries()) {
    const target = step.at && (await far.box(step.at));
    const args = { ...step.args, ...(target && middle(target)), ...(settles && { out }) };
    await think(step.thinkMs);
    for (let attempt = 1; ; attempt++) {
      try {
        const data = await call(step.command, { ...args, observation });
        observation = settles ? observationOf(data) : await look();
        break;
      } catch (error) {
        if (!String(error).includes("observation_stale") || attempt === 10) throw error;
        const isRight = await reallyChanged(far, out, steps[index - 1], target || undefined);
        run.refused[isRight ? "rightly" : "falsely"]++;
        if (!isRight)
          console.error(
            `False refusal of ${JSON.stringify(step)} with ${run.loop}: ${/"message":"(.*?)"/.exec(String(error))?.[1]}`,
          );
        observation = await look();
      }
    }
    run.steps++;
  }
}

async function onDesktop(run: Run, apps: (keyof typeof APP_ERRANDS | "chromium")[]): Promise<void> {
  const { stage } = run;
  const connect = async (flags: string[]) =>
    stage.own(await Session.connect(stage.cli, [...stage.sshd.flags(), ...flags]));
  const desktop = stage.own(await startDesktop());
  const attached = await connect(desktop.flags);

  for (const name of apps) {
    const seed = `${SEED} ${run.loop} ${name}`;
    if (name === "chromium") {
      const page = stage.own(await WebPage.open(desktop));
      await page.run(`setInterval(() => ($("#clock").textContent = new Date().toLocaleTimeString()), 1000)`);
      await page.painted();
      await work(run, attached, page, plan(seed, PAGE_ERRANDS, PAGE_STEPS));
      await page.stop();
      continue;
    }
    const env = { HOME: await mkdtemp(join(desktop.home, "app-")) };
    const [program, ...args] = await commandLine(name, env.HOME);
    const isOwn = name === "gedit";
    if (!isOwn) desktop.display.start(program, args, { env });
    const session = isOwn ? await connect(application(program, ...args)) : attached;
    const app = await NativeApp.on(isOwn ? session.display : desktop.display);
    await work(run, session, app, plan(seed, APP_ERRANDS[name], APP_STEPS));
    await desktop.display.stopClients();
  }
}

export default async function guard(stage: Stage): Promise<Count[]> {
  const runs = LOOPS.map((loop): Run => ({ stage, loop, steps: 0, refused: { rightly: 0, falsely: 0 } }));
  // Most of the time goes on waiting, so four desktops work at once.
  await Promise.all(
    runs.flatMap((run) => [
      onDesktop(run, ["chromium", "xterm"]),
      onDesktop(run, ["gedit", "featherpad", "gnome-text-editor"]),
    ]),
  );
  const total = (of: (run: Run) => number) => runs.reduce((sum, run) => sum + of(run), 0);
  return [
    ...runs.flatMap(({ loop, steps, refused }) => [
      { name: `right refusals, ${loop}`, count: refused.rightly, of: steps },
      { name: `false refusals, ${loop}`, count: refused.falsely, of: steps },
    ]),
    {
      name: "false refusals in all",
      count: total(({ refused }) => refused.falsely),
      of: total(({ steps }) => steps),
      underPercent: 1,
    },
  ];
}
