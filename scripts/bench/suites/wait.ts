import { readFile, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { XConnection } from "../../../src/desktop/x11/connection.ts";
import { writeBytes } from "../../../src/desktop/x11/properties.ts";
import { socketOf } from "../../../src/desktop/x11/x11-desktop.ts";
import { findCookie } from "../../../src/desktop/x11/xauthority.ts";
import type { Display } from "../../../test/rig/display.ts";
import { WAN } from "../../../test/rig/link.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { interleave, type Trial } from "../measure.ts";
import type { Row } from "../report.ts";
import { ROUTES, type Route, type Stage } from "../stage.ts";

const [KEY_PRESS, KEY_RELEASE, KEYCODE_X] = [2, 3, 53];
const ALLOWED_MS = 30;
const FILE_QUIET_MS = 200;
/** Time for a wait to have begun, before its condition is made true. */
const HEAD_START_MS = 400;

/** A connection of our own, since starting xdotool takes a third of the time that is allowed. */
async function connectTo({ name, xauthority }: Display): Promise<XConnection> {
  const number = Number(name.slice(1));
  const cookie = findCookie(await readFile(xauthority), number, "");
  const { signal } = new AbortController();
  const x = await XConnection.open(connect(socketOf(number)), { name, screen: 0, cookie }, signal, signal);
  await x.internAtoms();
  return x;
}

async function measure(stage: Stage, route: Route): Promise<Row[]> {
  const { sshd, cli, ports } = stage;
  const flags = [
    ...sshd.flags(ports[route]),
    ...application(locate("gedit"), "--standalone"),
    "--linux-file-root",
    sshd.home,
    "--allow-exec",
  ];
  const session = stage.own(await Session.connect(cli, flags));
  const { display } = session;
  const call = await stage.connectedClient(session);
  const { id } = await display.focused();
  const x = await connectTo(display);
  stage.own({ stop: () => x.close() });
  const xtest = await x.extension("xtest");

  /** `cause` resolves to the moment from which the condition holds, or to a little before it. */
  async function lag(condition: Record<string, unknown>, cause: () => Promise<number>): Promise<number> {
    const returned = call("wait", condition).then(() => performance.now());
    await sleep(HEAD_START_MS + Math.random() * 50);
    const from = await cause();
    return (await returned) - from;
  }
  const fromNow = (cause: () => unknown) => async () => {
    cause();
    return performance.now();
  };

  let round = 0;
  const trials: Record<string, Trial> = {
    // The time that gedit takes to draw the character counts against us.
    changed: () =>
      lag(
        { condition: "changed" },
        fromNow(() => {
          for (const event of [KEY_PRESS, KEY_RELEASE]) xtest.FakeInput(event, KEYCODE_X, 0, x.root, 0, 0);
        }),
      ),
    window() {
      const title = { type: x.atoms.UTF8_STRING, format: 8, data: Buffer.from(`name ${++round}`) };
      return lag(
        { condition: "window", title: `${title.data}` },
        fromNow(() => writeBytes(x, id, x.atoms._NET_WM_NAME, title)),
      );
    },
    async exit() {
      const app = await session.ok<{ id: number; pid: number }>(
        "linux",
        "apps",
        "start",
        "--application",
        "xlogo",
      );
      const elapsed = await lag(
        { condition: "exit", id: app.id },
        fromNow(() => process.kill(app.pid)),
      );
      await display.restingPixels();
      return elapsed;
    },
    file: () =>
      lag({ condition: "file", path: `${route}-${++round}.*`, quiet_ms: FILE_QUIET_MS }, async () => {
        await writeFile(join(sshd.home, `${route}-${round}.txt`), "saved");
        return performance.now() + FILE_QUIET_MS;
      }),
  };
  const medians = await interleave({ rounds: 9 }, trials);
  return Object.entries(medians).map(([condition, ours]) => ({
    name: `\`wait\` after \`${condition}\` comes true, ${route}`,
    ours,
    peer: route === "WAN" ? WAN.roundTripMs : 0,
    peerName: "one round trip",
    target: { extraMs: ALLOWED_MS },
  }));
}

export default async function wait(stage: Stage): Promise<Row[]> {
  const rows: Row[] = [];
  for (const route of ROUTES) rows.push(...(await measure(stage, route)));
  return rows;
}
