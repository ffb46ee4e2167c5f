import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer";
import { Bus, type Request } from "../../../src/perception/accessibility/bus.ts";
import { ABOUT, addressesIn } from "../../../src/perception/accessibility/inquiry.ts";
import type { Address } from "../../../src/perception/accessibility/node.ts";
import { startLink, WAN } from "../../../test/rig/link.ts";
import { locate, start } from "../../../test/rig/programs.ts";
import { application, Session } from "../../../test/rig/session.ts";
import { until } from "../../../test/rig/until.ts";
import { mcpAgent, sdkSession } from "../interfaces.ts";
import { interleave, time } from "../measure.ts";
import type { Row } from "../report.ts";
import type { Stage } from "../stage.ts";

const TEXT = "The report was approved after a long review of the quarterly figures.\n".repeat(400);
/** So long that the time for a snapshot, divided by it, counts the round trips. */
const FAR_MS = 500;
const PEER = "a call-by-call walk";

function checked(reply: unknown): string {
  const { tree } = reply as { tree: string };
  if (!tree.includes('button "Save"') || !tree.includes("The report was"))
    throw new Error(`Not gedit's tree: ${tree}`);
  return tree;
}

/** What a script on pyatspi does: every object's role, name, states, box and children, one call after another. */
async function startWalker(stage: Stage, { display }: Session) {
  const [, path] = /path=([^,"]+)/.exec(String(await display.run("xprop", "-root", "AT_SPI_BUS"))) ?? [];
  const socket = join(stage.sshd.folder, "bus");
  stage.own(start("ssh", ["-N", "-L", `${socket}:${path}`, ...stage.sshd.sshArgs()]));
  await until(() => existsSync(socket));
  const bus = new Bus(connect(socket));
  stage.own({ stop: () => bus.close() });
  return async () => {
    const seen = { calls: 0, lines: [] as string[] };
    const ask = async (request: Request) => ++seen.calls && (await bus.call(request))?.[0];
    const visit = async (address: Address): Promise<void> => {
      const facts: unknown[] = [];
      for (const about of [ABOUT.role, ABOUT.name, ABOUT.flags, ABOUT.extents])
        facts.push(await ask(about(address)));
      seen.lines.push(JSON.stringify(facts));
      for (const child of addressesIn((await ask(ABOUT.children(address))) as unknown[])) await visit(child);
    };
    const apps = await ask(ABOUT.children(["org.a11y.atspi.Registry", "/org/a11y/atspi/accessible/root"]));
    for (const app of addressesIn(apps as unknown[])) await visit(app);
    if (!seen.lines.some((line) => line.includes('"Save"'))) throw new Error("The walk did not find gedit.");
    return seen;
  };
}

async function roundTrips(stage: Stage): Promise<{ first: number; later: number }> {
  const link = stage.own(await startLink(stage.sshd.port, { ...WAN, roundTripMs: FAR_MS }));
  const file = join(stage.sshd.home, "far.txt");
  await writeFile(file, TEXT);
  const gedit = application(locate("gedit"), "--standalone", file);
  const session = stage.own(
    await Session.connect(stage.cli, [...stage.sshd.flags(link.port), ...gedit, "--timeout-ms", "90000"]),
  );
  const call = await stage.connectedClient(session);
  await session.display.restingPixels(3200);
  const count = async () =>
    Math.floor((await time(async () => checked(await call("snapshot", {})))) / FAR_MS);
  const first = await count();
  await session.display.run("xdotool", "key", "End", "x");
  await session.display.restingPixels(2 * FAR_MS);
  return { first, later: await count() };
}

export default async function snapshot(stage: Stage): Promise<Row[]> {
  const { session } = await stage.openGedit("loopback", TEXT);
  const [sdk, agent, walk] = await Promise.all([
    sdkSession(session),
    mcpAgent(stage, session),
    startWalker(stage, session),
  ]);
  const medians = await interleave(
    { rounds: 15 },
    {
      SDK: () => time(async () => checked(await sdk.snapshot())),
      MCP: () => time(async () => checked(await agent.ok("snapshot"))),
      CLI: () => time(async () => checked(await session.ok("snapshot"))),
      peer: () => time(walk),
    },
  );
  const { calls, lines } = await walk();
  const tokens = countTokens(checked(await session.ok("snapshot")));
  await session.stop();
  const { first, later } = await roundTrips(stage);
  const trips = (name: string, ours: number, atMost: number): Row => ({
    ...{ name, ours, peer: calls, peerName: PEER },
    target: { atMost, unit: "round trips" },
  });
  return [
    ...(["SDK", "MCP", "CLI"] as const).map((way) => ({
      ...{
        name: `snapshot of gedit, ${way}, loopback`,
        ours: medians[way],
        peer: medians.peer,
        peerName: PEER,
      },
      target: { timesFaster: 20 },
    })),
    trips("a session's first snapshot of gedit", first, 8),
    trips("a snapshot of gedit after a typed letter", later, 2),
    {
      ...{
        name: "size of a snapshot of gedit",
        ours: tokens,
        peer: countTokens(lines.join("\n")),
        peerName: PEER,
      },
      target: { atMost: 500, unit: "tokens" },
    },
  ];
}
