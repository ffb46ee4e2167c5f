import { join } from "node:path";
import { Session } from "../../test/rig/session.ts";
import { until } from "../../test/rig/until.ts";
import { logged } from "../../test/scenes/treeless.ts";
import type { Count } from "./report.ts";
import type { Stage } from "./stage.ts";

// No test has these names, and nothing was tuned on them.
export const ENGLISH =
  `Book a room|Check in|Check out|Guest list|Minibar|Wake-up call|Housekeeping|Late arrival|Refund|Voucher|
Gate 4|Gate 9|Seat 12C|Seat 21C|Baggage|Rebook|Rebook all|Upgrade|Boarding pass|Itinerary|Calibrate|Purge valve|
Pump 2|Pump 22|Set limit|Alarm log|Silence|Trend|Jog|Home axis|Enrol|Grade book|Absences|Term 1|Term 3|Quiz|Publish|
Unpublish|Archive|Compare|Join|Leave|On|Off|rev 5.0.8|42.7%|config.yml|Next >`
    .split("|")
    .map((name) => name.trim());
const CHINESE =
  "预订房间|取消预订|办理入住|办理退房|发票抬头|联系客服|添加|移除|启用|停用|历史记录|修改密码".split("|");
export const NAMES = [...ENGLISH, ...CHINESE];
/** Each is close to a name that is shown, and must click nothing. */
const ABSENT =
  "Check|Gate 7|Seat 12G|Pump 222|Term 8|Purge|Alarm low|Jot|rev 5.0.3|47.2%|办理|修改代码".split("|");

export interface Subject {
  name: string;
  flags: string[];
  names: string[];
  /** The controls that the app says were clicked. Undefined until it is ready. */
  clicked(): Promise<string[] | undefined>;
}

/** An app that writes each click to a log. */
export function native(
  stage: Stage,
  name: string,
  names: string[],
  flags: (log: string, names: string[]) => string[],
): Subject {
  const log = join(stage.sshd.home, name);
  return { name, names, flags: flags(log, names), clicked: () => logged(log) };
}

/** Clicks every name. The app's own hit test says what was hit. */
async function clickAll(stage: Stage, { name: subject, flags, names, clicked }: Subject, source?: string) {
  const session = stage.own(await Session.connect(stage.cli, [...stage.sshd.flags(), ...flags]));
  const call = await stage.connectedClient(session);
  await until(clicked);
  await session.display.restingPixels();
  const tally = { missed: 0, wrong: 0 };
  let count = 0;
  for (const name of [...names, ...ABSENT]) {
    const click = async (): Promise<string | undefined> => {
      const { observation } = (await call("find", { name, source })) as { observation: string };
      return call("click", { name, source, observation }).then(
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
  return { subject, of: names.length, ...tally };
}

export async function hits(
  stage: Stage,
  subjects: Subject[],
  { way, underPercent, source }: { way: string; underPercent: number; source?: string },
): Promise<Count[]> {
  const runs: Awaited<ReturnType<typeof clickAll>>[] = [];
  for (const subject of subjects) runs.push(await clickAll(stage, subject, source));
  const total = (key: "of" | "missed" | "wrong") => runs.reduce((sum, run) => sum + run[key], 0);
  const tries = total("of") + runs.length * ABSENT.length;
  return [
    ...runs.map(({ subject, missed, of }) => ({
      name: `names missed ${way}, ${subject}`,
      count: missed,
      of,
    })),
    { name: `names missed ${way} in all`, count: total("missed"), of: total("of"), underPercent },
    { name: `wrong controls clicked ${way}`, count: total("wrong"), of: tries, underPercent: 0.1 },
  ];
}
