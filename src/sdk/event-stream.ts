import { RdpError } from "../protocol/errors.ts";
import type { StandingClient } from "../protocol/standing-client.ts";
import { brokerLosses, entryOf, fromBroker, run } from "./calls.ts";
import type { EventsArgs, SessionEvent } from "./commands.generated.ts";

const MAX_UNREAD = 10_000;

/** A session's events. If the broker goes away, they go on from the next one, with how things stand there. */
export async function* streamEvents(
  client: StandingClient,
  args: EventsArgs & { session: string },
  signal?: AbortSignal,
): AsyncGenerator<SessionEvent, void, undefined> {
  const leaving = new AbortController();
  const stop = AbortSignal.any([leaving.signal, ...(signal ? [signal] : [])]);
  const unread: SessionEvent[] = [];
  let { count } = args;
  let end: { error?: unknown } | undefined;
  let wake = (): void => {};

  function onEvent(event: object): void {
    if (end) return;
    if (unread.length < MAX_UNREAD) unread.push(fromBroker(event));
    else {
      end = { error: new RdpError("limit_exceeded", `${MAX_UNREAD} events were not read.`, "Listen again.") };
      leaving.abort();
    }
    if (count) count--;
    wake();
  }

  async function listen(): Promise<void> {
    try {
      await run(client, entryOf("events"), { ...args, count }, { signal: stop, onEvent });
    } catch (error) {
      if (count === 0) return;
      if (!(error instanceof RdpError && brokerLosses.has(error))) throw error;
      return listen();
    }
  }

  listen()
    .then(
      () => (end ??= {}),
      (error) => (end ??= { error }),
    )
    .finally(() => wake());
  try {
    while (unread.length > 0 || !end) {
      if (unread.length > 0) yield unread.shift() as SessionEvent;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
    if (end.error) throw end.error;
  } finally {
    leaving.abort();
  }
}
