import assert from "node:assert/strict";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { entryOf } from "../../../src/sdk/calls.ts";
import { CLI_PATH } from "../../../test/rig/cli.ts";
import { appFile, PYTHON } from "../../../test/rig/forms.ts";
import { chromium, servePage } from "../../../test/rig/page.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { type Caller, callersOf, INTERFACES } from "../interfaces.ts";
import { interleave, isWanted, time } from "../measure.ts";
import { busyPage } from "../pictures.ts";
import type { Grid } from "../report.ts";
import { EVERY_ROUTE, LINKS, type Route, type Stage } from "../stage.ts";
import { APPS, CASES, type Case, layOutFiles, type Setting, UNTIMED } from "../sweep/cases.ts";

const ROUNDS = { loopback: 3, WAN: 1, poor: 1 };
const nameOf = ({ command, label }: Case) => `\`${command}\`${label ? `, ${label}` : ""}`;

const leastMs = ({ trips, bytes = 0 }: Case, route: Route) =>
  trips * LINKS[route].roundTripMs + (bytes * 8) / LINKS[route].megabitsPerSecond / 1000;

async function open(stage: Stage, route: Route, app: (typeof APPS)[number]): Promise<Omit<Setting, "turn">> {
  const { sshd, cli } = stage;
  const [root, here] = [join(sshd.home, `${app}-${route}`), join(cli.folder, `${app}-${route}`)];
  for (const folder of [root, here]) await (app === "form" ? layOutFiles(folder) : mkdir(folder));
  await writeFile(join(root, "draft.txt"), "");
  const flags = {
    form: async () => application(PYTHON, appFile("qt-form.py"), join(root, "order.json")),
    editor: async () => application(locate("gedit"), "--standalone", "draft.txt"),
    shop: async () => chromium(stage.own(await servePage(await busyPage(400))).url),
  };
  const port = stage.ports[route];
  const session = stage.own(
    await Session.connect(cli, [
      ...sshd.flags(port),
      ...(await flags[app]()),
      "--linux-file-root",
      root,
      "--allow-exec",
    ]),
  );
  await session.ok("wait", "--condition", "stable", "--quiet-ms", 1000);
  // An agent may name no file outside its local root.
  const within = (path: string) =>
    copyFile(path, join(here, basename(path))).then(() => join(here, basename(path)));
  const login = {
    host: "127.0.0.1",
    port,
    user: sshd.user,
    ssh_key: await within(sshd.clientKey),
    ssh_known_hosts: await within(sshd.knownHosts),
  };
  return { session, root, here, login, flags: sshd.flags(port) };
}

let turns = 0;

async function trial(one: Case, caller: Caller, place: Omit<Setting, "turn">): Promise<number> {
  const setting = { ...place, turn: turns++ };
  const args = await one.args?.(setting);
  const isInput = entryOf(one.command).effect === "input";
  if (isInput) await place.session.ok("wait", "--condition", "stable");
  const run = isInput ? await caller.look() : caller.run;
  let data = {};
  const elapsed = await time(async () => (data = await run(one.command, args)));
  await one.after?.(setting, data);
  return elapsed;
}

/** Every command through each interface on each link, with the furthest from what the link allows first. */
export default async function sweep(stage: Stage): Promise<Grid[]> {
  const commands = JSON.parse(await readFile(join(dirname(CLI_PATH), "help.json"), "utf8"));
  const forgotten = Object.values<{ name: string }>(commands).filter(
    ({ name }) => !(name in UNTIMED) && !CASES.some(({ command }) => command === name),
  );
  assert.deepEqual(
    forgotten.map(({ name }) => name),
    [],
    "These commands have no case.",
  );

  const results = new Map(CASES.map((one) => [one, {} as Partial<Record<Route, Record<string, number>>>]));
  for (const route of EVERY_ROUTE) {
    for (const app of APPS) {
      const cases = CASES.filter((one) => (one.app ?? "form") === app && isWanted(`${nameOf(one)} ${route}`));
      if (cases.length === 0) continue;
      const place = await open(stage, route, app);
      const callers = await callersOf(stage, place.session);
      for (const one of cases) {
        const ways = INTERFACES.filter((way) => callers[way].has(one.command));
        const trials = Object.fromEntries(ways.map((way) => [way, () => trial(one, callers[way], place)]));
        await trial(one, callers.SDK, place);
        Object.assign(results.get(one) as object, {
          [route]: await interleave({ rounds: ROUNDS[route], warmUps: 0 }, trials),
        });
      }
      await place.session.stop();
    }
  }

  const excess = ([one, times]: [Case, Partial<Record<Route, Record<string, number>>>]) =>
    EVERY_ROUTE.reduce((sum, route) => sum + Math.max(0, (times[route]?.SDK ?? 0) - leastMs(one, route)), 0);
  const ranked = [...results]
    .filter(([, times]) => Object.keys(times).length > 0)
    .sort((a, b) => excess(b) - excess(a));
  return [
    {
      lines: [
        [`ms by ${INTERFACES.join(" / ")} (and the least that the link allows)`, ...EVERY_ROUTE],
        ...ranked.map(([one, times]) => [
          nameOf(one),
          ...EVERY_ROUTE.map(
            (route) =>
              `${INTERFACES.map((way) => times[route]?.[way]?.toFixed(0) ?? "–").join(" / ")} (${leastMs(one, route).toFixed(0)})`,
          ),
        ]),
      ],
    },
  ];
}
