import { join } from "node:path";
import { invoiceApp } from "../../../test/flows/invoices.ts";
import { placeOf, recordInvoice, replays } from "../../../test/flows/recorded.ts";
import { Session } from "../../../test/rig/session.ts";
import { interleave, type Trial, time } from "../measure.ts";
import type { Row } from "../report.ts";
import { ROUTES, type Route, type Stage } from "../stage.ts";

const REPLAYS = { "1280x800": 50, "1920x1080": 10, "800x600": 10 };

async function open(stage: Stage, route: Route, size: string): Promise<{ session: Session; file: string }> {
  const { sshd, cli, ports } = stage;
  const file = join(sshd.home, `${route}-${size}.booked`);
  const flags = [...sshd.flags(ports[route]), ...invoiceApp(file), "--size", size];
  return { session: stage.own(await Session.connect(cli, flags)), file };
}

async function cost(stage: Stage, route: Route): Promise<Row> {
  const { session } = await open(stage, route, "1024x768");
  const call = await stage.connectedClient(session);
  const { x, y } = await placeOf(session, "Clear", "button");
  const click =
    (isRecorded: boolean): Trial =>
    async () => {
      if (isRecorded) await call("flow_record_start", {});
      const observation = await session.observe();
      const elapsed = await time(() => call("click", { x, y, observation, allow_changed: true }));
      if (isRecorded) await call("flow_record_discard", {});
      return elapsed;
    };
  const medians = await interleave({ rounds: 5, warmUps: 1 }, { ours: click(true), peer: click(false) });
  return { name: `a click while recording, ${route}`, ...medians, peerName: "the same click, not recorded" };
}

export default async function record(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  const { path } = await recordInvoice((await open(stage, "loopback", "1280x800")).session, "invoice.yaml");
  for (const [size, times] of Object.entries(REPLAYS)) {
    const { session, file } = await open(stage, "loopback", size);
    let right = 0;
    for (let count = 0; count < times; count++) if (await replays(session, path, file)) right++;
    const name = `a flow recorded at 1280x800, replayed ${times} times at ${size}`;
    rows.push({ name, ours: right, target: { atLeast: times, unit: "right" } });
  }
  for (const route of ROUTES) rows.push(await cost(stage, route));
  return rows;
}
