import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { WAN } from "../../../test/rig/link.ts";
import { locate } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { interleave, type Trial } from "../measure.ts";
import type { Row } from "../report.ts";
import { ROUTES, type Route, type Stage } from "../stage.ts";

const ALLOWED_MS = 30;
const FILE_QUIET_MS = 200;
/** Time for a wait to have begun, before its condition is made true. */
const HEAD_START_MS = 400;

async function measure(stage: Stage, route: Route): Promise<Row[]> {
  const { sshd, cli, ports } = stage;
  const flags = [
    ...sshd.flags(ports[route]),
    ...application(locate("xterm"), "-e", "cat"),
    "--linux-file-root",
    sshd.home,
    "--allow-exec",
  ];
  const session = stage.own(await Session.connect(cli, flags));
  const { display } = session;
  const call = await stage.connectedClient(session);
  const { id } = await display.focused();

  /** `cause` resolves to the moment from which the condition holds, or to a little before it. */
  async function lag(condition: Record<string, unknown>, cause: () => Promise<number>): Promise<number> {
    const returned = call("wait", condition).then(() => performance.now());
    await sleep(HEAD_START_MS + Math.random() * 50);
    const from = await cause();
    return (await returned) - from;
  }
  /** The clock starts before xdotool does, so its few milliseconds count against us. */
  const xdotool =
    (...command: string[]) =>
    async () => {
      const from = performance.now();
      await display.run("xdotool", ...command);
      return from;
    };

  let round = 0;
  const trials: Record<string, Trial> = {
    changed: () => lag({ condition: "changed" }, xdotool("key", "--delay", "0", "x")),
    window: () =>
      lag(
        { condition: "window", title: `name ${++round}` },
        xdotool("set_window", "--name", `name ${round}`, String(id)),
      ),
    async exit() {
      const app = await session.ok<{ id: number; pid: number }>(
        "linux",
        "apps",
        "start",
        "--application",
        "xlogo",
      );
      const elapsed = await lag({ condition: "exit", id: app.id }, async () =>
        process.kill(app.pid) ? performance.now() : 0,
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
