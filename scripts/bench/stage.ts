import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BrokerClient } from "../../src/protocol/client.ts";
import type { Arguments } from "../../src/protocol/messages.ts";
import { CLI_PATH, Cli } from "../../test/rig/cli.ts";
import { type LinkShape, startLink, UNSHAPED, WAN } from "../../test/rig/link.ts";
import { locate } from "../../test/rig/programs.ts";
import { application, Session } from "../../test/rig/session.ts";
import { type Sshd, startSshd } from "../../test/rig/sshd.ts";

export const LINKS = {
  loopback: UNSHAPED,
  WAN,
  poor: { roundTripMs: 150, megabitsPerSecond: 5 },
} satisfies Record<string, LinkShape>;
export type Route = keyof typeof LINKS;
export const EVERY_ROUTE = Object.keys(LINKS) as Route[];
/** Those on which there are targets. */
export const ROUTES = ["loopback", "WAN"] as const;

/** Runs a command, by its tool name, over a connection to the broker that stays open. */
export type Call = (command: string, args: Arguments) => Promise<unknown>;

/** What one suite runs on: an sshd, the ways to it, and a broker. */
export class Stage {
  readonly sshd: Sshd;
  readonly cli: Cli;
  readonly ports: Record<Route, number>;
  private readonly started: { stop(): unknown }[];

  private constructor(sshd: Sshd, cli: Cli, ports: Record<Route, number>, started: { stop(): unknown }[]) {
    this.sshd = sshd;
    this.cli = cli;
    this.ports = ports;
    this.started = started;
  }

  static async during<T>(suite: (stage: Stage) => Promise<T>): Promise<T> {
    const sshd = await startSshd();
    const [wan, poor] = await Promise.all([startLink(sshd.port, WAN), startLink(sshd.port, LINKS.poor)]);
    const cli = await Cli.create();
    const ports = { loopback: sshd.port, WAN: wan.port, poor: poor.port };
    const stage = new Stage(sshd, cli, ports, [sshd, wan, poor, cli]);
    const interrupt = () => stage.stop().finally(() => process.exit(130));
    process.once("SIGINT", interrupt);
    try {
      return await suite(stage);
    } finally {
      await stage.stop();
      process.off("SIGINT", interrupt);
    }
  }

  /** Stops it when the suite ends. */
  own<T extends { stop(): unknown }>(started: T): T {
    this.started.push(started);
    return started;
  }

  async openGedit(route: Route, text: string): Promise<{ session: Session; file: string }> {
    const file = join(this.sshd.home, `${route}.txt`);
    await writeFile(file, text);
    const gedit = application(locate("gedit"), "--standalone", "+1", file);
    const session = this.own(
      await Session.connect(this.cli, [...this.sshd.flags(this.ports[route]), ...gedit]),
    );
    // gedit's status bar says "Loading" for three seconds.
    await session.display.restingPixels(3200);
    return { session, file };
  }

  async connectedClient({ id }: Session): Promise<Call> {
    const client = await BrokerClient.connect({
      build: "bench",
      brokerScript: join(dirname(CLI_PATH), "broker.js"),
      env: this.cli.env,
    });
    this.own({ stop: () => client.close() });
    return async (command, args) => {
      const { reply } = await client.call(command, { session: id, ...args });
      if (!reply.ok) throw new Error(`${command} failed: ${JSON.stringify(reply)}`);
      return reply.data;
    };
  }

  private async stop(): Promise<void> {
    for (const started of this.started.splice(0).reverse()) await started.stop();
  }
}
