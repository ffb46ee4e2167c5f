import { join } from "node:path";
import { CHROMIUM_FLAGS, servePage } from "../../../test/rig/page.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { until } from "../../../test/rig/until.ts";
import { type Look, type Painted, paintedPage } from "../../../test/scenes/painted-page.ts";
import { logged, terminalMenu, tkPanel } from "../../../test/scenes/treeless.ts";
import type { Count } from "../report.ts";
import type { Stage } from "../stage.ts";

// No test has these names, and the reader was not tuned on them.
const ENGLISH =
  `Book a room|Check in|Check out|Guest list|Minibar|Wake-up call|Housekeeping|Late arrival|Refund|Voucher|
Gate 4|Gate 9|Seat 12C|Seat 21C|Baggage|Rebook|Rebook all|Upgrade|Boarding pass|Itinerary|Calibrate|Purge valve|
Pump 2|Pump 22|Set limit|Alarm log|Silence|Trend|Jog|Home axis|Enrol|Grade book|Absences|Term 1|Term 3|Quiz|Publish|
Unpublish|Archive|Compare|Join|Leave|On|Off|rev 5.0.8|42.7%|config.yml|Next >`
    .split("|")
    .map((name) => name.trim());
const CHINESE =
  "预订房间|取消预订|办理入住|办理退房|发票抬头|联系客服|添加|移除|启用|停用|历史记录|修改密码".split("|");
const NAMES = [...ENGLISH, ...CHINESE];
/** Each is close to a name that is shown, and must click nothing. */
const ABSENT =
  "Check|Gate 7|Seat 12G|Pump 222|Term 8|Purge|Alarm low|Jot|rev 5.0.3|47.2%|办理|修改代码".split("|");

const LOOKS: Look[] = [
  { font: "Liberation Sans", size: 12, isDark: false, seed: 811 },
  { font: "Liberation Serif", size: 16, isDark: true, seed: 4127 },
];

interface Subject {
  name: string;
  flags: string[];
  names: string[];
  /** The controls that the app says were clicked. Undefined until it is ready. */
  clicked(): Promise<string[] | undefined>;
}

async function subjects(stage: Stage): Promise<Subject[]> {
  const native = (
    name: string,
    names: string[],
    flags: (log: string, names: string[]) => string[],
  ): Subject => {
    const log = join(stage.sshd.home, name);
    return { name, names, flags: flags(log, names), clicked: () => logged(log) };
  };
  const painted = async (look: Look): Promise<Subject> => {
    const page = stage.own(await servePage(paintedPage(look, NAMES)));
    return {
      name: `a canvas in ${look.font} at ${look.size} px`,
      names: NAMES,
      flags: application(locate("chromium"), ...CHROMIUM_FLAGS, "--test-type", `--app=${page.url}`),
      clicked: async () => (page.reported() as Painted | undefined)?.clicked,
    };
  };
  return [
    native("xterm in its bitmap font", ENGLISH, terminalMenu),
    native("xterm in DejaVu Sans Mono", NAMES, (log, names) =>
      terminalMenu(log, names, "-fa", "DejaVu Sans Mono", "-fs", "11", "-rv"),
    ),
    native("Tk", NAMES, tkPanel),
    ...(await Promise.all(LOOKS.map(painted))),
  ];
}

/** Clicks every name. The app's own hit test says what was hit. */
async function clickAll(stage: Stage, { name: subject, flags, names, clicked }: Subject) {
  const session = stage.own(await Session.connect(stage.cli, [...stage.sshd.flags(), ...flags]));
  const call = await stage.connectedClient(session);
  await until(clicked);
  await session.display.restingPixels();
  const tally = { missed: 0, wrong: 0 };
  let count = 0;
  for (const name of [...names, ...ABSENT]) {
    const click = async (): Promise<string | undefined> => {
      const { observation } = (await call("find", { name })) as { observation: string };
      return call("click", { name, observation }).then(
        () => undefined,
        (error) => (String(error).includes("observation_stale") ? click() : String(error)),
      );
    };
    const refusal = await click();
    const hit = refusal ? undefined : await until(async () => (await clicked())?.[count]);
    if (hit) count++;
    const isWrong = hit !== undefined && hit !== name;
    const isMissed = hit !== name && names.includes(name);
    if (isWrong) tally.wrong++;
    if (isMissed) tally.missed++;
    if (isWrong || isMissed)
      console.error(
        `${subject}, ${name}: ${refusal?.replace(/.*"error":|"hint":".*?",/g, "").slice(0, 250) ?? `clicked ${hit}`}`,
      );
  }
  await session.stop();
  return { name: `names missed by OCR, ${subject}`, of: names.length, ...tally };
}

export default async function ocrHits(stage: Stage): Promise<Count[]> {
  const runs: Awaited<ReturnType<typeof clickAll>>[] = [];
  for (const subject of await subjects(stage)) runs.push(await clickAll(stage, subject));
  const total = (key: "of" | "missed" | "wrong") => runs.reduce((sum, run) => sum + run[key], 0);
  const tries = total("of") + runs.length * ABSENT.length;
  return [
    ...runs.map(({ name, missed, of }) => ({ name, count: missed, of })),
    { name: "names missed by OCR in all", count: total("missed"), of: total("of"), underPercent: 5 },
    { name: "wrong controls clicked by OCR", count: total("wrong"), of: tries, underPercent: 0.1 },
  ];
}
