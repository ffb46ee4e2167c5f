import { createServer, type Socket } from "node:net";
import { within } from "../async/abort.ts";
import type { Call } from "../commands/call.ts";
import { hasLiveRuns } from "../commands/flows/live-runs.ts";
import { COMMANDS } from "../commands/table.ts";
import type { BrokerAddress } from "../protocol/broker-address.ts";
import { toolName } from "../protocol/manifest.ts";
import type { Hello } from "../protocol/messages.ts";
import { SessionRegistry } from "../session/registry.ts";
import { ClientConnection, type ConnectionOwner, type OpenCall } from "./client-connection.ts";
import { claimFolder, newAddress } from "./listen.ts";

const IDLE_MS = 60_000;
/** How long cancelled calls get to unwind before the broker stops. */
const CANCEL_MS = 15_000;

/** The process that holds a user's sessions, from its first client to its exit. */
export class BrokerServer implements ConnectionOwner {
  readonly version: string;
  readonly build: string;
  readonly runtimeFolder: string;
  readonly address: BrokerAddress;
  readonly sessions: SessionRegistry;
  readonly commands = new Map(COMMANDS.map((command) => [toolName(command.name), command]));
  readonly #connections = new Set<ClientConnection>();
  readonly #idle = setTimeout(() => this.#leaveIfIdle(0), IDLE_MS);
  #release: (() => void) | undefined;
  #stopping = false;

  constructor(runtimeFolder: string, { version, build }: { version: string; build: string }) {
    this.version = version;
    this.build = build;
    this.runtimeFolder = runtimeFolder;
    this.address = newAddress(runtimeFolder);
    this.sessions = new SessionRegistry(runtimeFolder);
  }

  /** False if another broker has the folder. */
  async listen(): Promise<boolean> {
    this.#release = await claimFolder(
      createServer((socket) => this.#accept(socket)),
      this.runtimeFolder,
      this.address,
    );
    process.on("exit", () => this.#release?.());
    return this.#release !== undefined;
  }

  /** After an upgrade, a broker with nothing to lose makes way for the client's own build. */
  welcomes({ build, key }: Hello): boolean {
    if (key !== this.address.clientKey) return false;
    if (build !== this.build) this.#leaveIfIdle(1);
    return !this.#stopping;
  }

  async stop(except: Call): Promise<void> {
    this.#stopping = true;
    this.#release?.();
    const others = this.#openCalls().filter(({ call }) => call !== except);
    this.#openCalls()
      .find(({ call }) => call === except)
      ?.done.then(() => setImmediate(() => process.exit(0)));
    for (const other of others) other.cancel();
    await within(CANCEL_MS, Promise.all(others.map(({ done }) => done)));
  }

  #accept(socket: Socket): void {
    const connection = new ClientConnection(socket, this);
    this.#connections.add(connection);
    socket.on("close", async () => {
      // A cancelled call still has to unwind what it started.
      await Promise.all([...connection.calls.values()].map(({ done }) => done));
      this.#connections.delete(connection);
      this.#idle.refresh();
    });
  }

  #openCalls(): OpenCall[] {
    return [...this.#connections].flatMap(({ calls }) => [...calls.values()]);
  }

  #leaveIfIdle(allowedConnections: number): void {
    if (this.sessions.count === 0 && !hasLiveRuns() && this.#connections.size <= allowedConnections)
      process.exit(0);
  }
}
