import { RdpError } from "../protocol/errors.ts";
import type { Arguments } from "../protocol/messages.ts";
import { StandingClient } from "../protocol/standing-client.ts";
import { argumentsOf, entryOf, run } from "./calls.ts";
import { TABLE } from "./commands.generated.ts";
import { streamEvents } from "./event-stream.ts";
import type { CallOptions, Client, ClientOptions, Observation, Session, TableEntry } from "./types.ts";

/** The commands of the table that belong to `owner`, by the names of its methods. */
function methodsOf(owner: TableEntry["owners"][number], make: (entry: TableEntry) => unknown): object {
  const entries = TABLE.filter(({ owners }) => owners.includes(owner));
  return Object.fromEntries(entries.map((entry) => [entry.method, make(entry)]));
}

function openSession(client: StandingClient, id: string, isOurs: boolean): Session {
  async function call(entry: TableEntry, args?: object, options?: CallOptions): Promise<Arguments> {
    const data = await run(client, entry, { ...argumentsOf(entry, args), session: id }, options);
    return typeof data.observation === "string" ? Object.assign(Object.create(input), data) : data;
  }
  const input = methodsOf(
    "Observation",
    (entry) =>
      async function (this: Observation, args?: object, options?: CallOptions) {
        return call(entry, { ...argumentsOf(entry, args), observation: this.observation }, options);
      },
  );
  const methods = methodsOf(
    "Session",
    (entry) => (args?: object, options?: CallOptions) => call(entry, args, options),
  );
  const session: Session = Object.assign(Object.create(methods), {
    id,
    events: (args, options) => streamEvents(client, { ...args, session: id }, options?.signal),
    async [Symbol.asyncDispose]() {
      if (!isOurs) return;
      await session.disconnect().catch((error: RdpError) => {
        if (error.code !== "session_not_found") throw error.with({ session: id });
      });
    },
  } satisfies Partial<Session>);
  return session;
}

/** A way to the broker. It needs no closing: it connects when it is used, and keeps no program from ending. */
export function createClient({ env = process.env }: ClientOptions = {}): Client {
  const client = new StandingClient(env);
  const methods = methodsOf(
    "Client",
    (entry) =>
      (args = {}, options?: CallOptions) =>
        run(client, entry, args, options),
  );
  return Object.assign(Object.create(methods), {
    async connect(args, options) {
      const { session } = await run(client, entryOf("connect"), args, options);
      return openSession(client, String(session), true);
    },
    async attach(id = env.RDPCLI_SESSION, options = {}) {
      if (!id)
        throw new RdpError(
          "usage",
          "There is no session to attach to.",
          "Give its id, or set RDPCLI_SESSION.",
        );
      const session = openSession(client, id, false);
      await session.status({}, options);
      return session;
    },
  } satisfies Partial<Client>);
}
