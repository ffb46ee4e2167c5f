import { join } from "node:path";
import { booked, invoiceApp, invoiceJob } from "../../../test/flows/invoices.ts";
import { Session } from "../../../test/rig/session.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

const INVOICES = 200;

/** The app dies just after it has saved row 137, and twice more; the broker is killed once. */
export default async function flowRows(stage: Stage): Promise<Row[]> {
  const file = join(stage.sshd.home, "booked");
  const session = stage.own(await Session.connect(stage.cli, [...stage.sshd.flags(), ...invoiceApp(file)]));
  const start = performance.now();
  const { invoices } = await invoiceJob(session, file, INVOICES, {
    typing: 41,
    before: 88,
    after: 137,
    broker: 170,
  });
  const elapsed = performance.now() - start;
  const saved = booked(file).map((row) => JSON.stringify(row));
  const found = invoices.filter((invoice) => saved.includes(JSON.stringify(invoice))).length;
  const none = { atMost: 0, unit: "rows" };
  return [
    { name: "200 invoices with 4 crashes: lost", ours: INVOICES - found, target: none },
    { name: "the same: entered twice or wrongly", ours: saved.length - found, target: none },
    { name: "the same: time for each, with restarts", ours: elapsed / INVOICES },
  ];
}
