// Recording an invoice by coordinates and replaying it, for the tests and the benchmarks.
import { isDeepStrictEqual } from "node:util";
import { centreOf } from "../../src/desktop/geometry.ts";
import type { Box } from "../rig/pixels.ts";
import type { Session } from "../rig/session.ts";
import { until } from "../rig/until.ts";
import { booked } from "./invoices.ts";

export interface Recorded {
  path: string;
  steps: number;
  gaps: number;
  params: object;
  notes: { step: number; note: string }[];
}

export const INVOICE = { number: "A-17", customer: "Müller {{ & }} Söhne", amount: "12.50", pin: "hunter2" };

/** Where a control is on the screen. */
export async function placeOf(session: Session, name: string, role: string) {
  const { matches } = await until(async () => {
    const found = await session.ok<{ matches: { box: Box }[] }>("find", "--name", name, "--role", role);
    return found.matches.length > 0 && found;
  });
  return centreOf((matches[0] as { box: Box }).box);
}

/** As an agent does that goes by pixels alone. */
export async function clickAt(session: Session, name: string, role: string, ...flags: string[]) {
  const { x, y } = await placeOf(session, name, role);
  await session.act("click", "--x", x, "--y", y, "--out", "seen.png", ...flags);
}

export async function recordInvoice(session: Session, out: string): Promise<Recorded> {
  await session.ok("wait", "--condition", "element", "--name", "Book");
  await session.ok("flow", "record", "start");
  await clickAt(session, "Tip", "button");
  await clickAt(session, "OK", "button");
  await clickAt(session, "Number", "textbox");
  await session.act("type", "--text", Object.values(INVOICE).join("\t"), "--out", "seen.png");
  await clickAt(session, "Book", "button");
  return session.ok<Recorded>("flow", "record", "stop", "--out", out);
}

/** Whether one run makes the app save just this. */
export async function replays(session: Session, flow: string, file: string, invoice: object = INVOICE) {
  const { length } = booked(file);
  const run = await session.cli.run(session.args("flow", "run", flow), {
    env: { RDPCLI_SECRET_PIN: INVOICE.pin },
  });
  if (!run.ok) console.error(run.error);
  return (
    run.ok &&
    isDeepStrictEqual(await until(() => booked(file).length > length && booked(file).slice(length)), [
      invoice,
    ])
  );
}
