import { setTimeout as delay } from "node:timers/promises";
import { killBroker } from "../../../test/e2e/agents.ts";
import { startLink, WAN } from "../../../test/rig/link.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { until } from "../../../test/rig/until.ts";
import { time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

/** Each figure is the worst of its rounds, on the WAN. */
export default async function survival(stage: Stage): Promise<Row[]> {
  const { sshd, cli } = stage;
  const link = stage.own(await startLink(sshd.port, WAN));
  const gedit = application(locate("gedit"), "--standalone");
  const session = stage.own(await Session.connect(cli, [...sshd.flags(link.port), ...gedit]));
  const usable = () => until(() => session.observe(), { intervalMs: 1 });
  const noticed = () => until(async () => (await session.status()).state === "reconnecting");
  const times = { silence: [0], noticed: [0], reset: [0], broker: [0] };

  for (let round = 0; round < 6; round++) {
    const kind = round < 3 ? "silent" : "reset";
    const restore = link.outage(kind);
    times.noticed.push(await time(noticed));
    // So that the link returns at a different point between two tries each time.
    await delay(1000 + round * 230);
    restore();
    times[kind === "silent" ? "silence" : "reset"].push(await time(usable));
    await killBroker(cli);
    times.broker.push(await time(usable));
  }
  const row = (name: string, values: number[], atMost?: number): Row => ({
    name,
    ours: Math.max(...values),
    target: atMost ? { atMost, unit: "ms" } : undefined,
  });
  return [
    row("a silent link is noticed", times.noticed, 15_000),
    row("first screenshot after a silent link's return", times.silence, 2000),
    row("first screenshot after a refused link's return", times.reset, 2000),
    row("first screenshot after `kill -9` of the broker", times.broker),
  ];
}
