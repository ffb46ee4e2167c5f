import { lookup } from "node:dns";
import { once } from "node:events";
import { connect, type LookupFunction, type Socket } from "node:net";
import { Duplex, type Readable, type Writable } from "node:stream";
import type { ClientChannel } from "ssh2";
import { abortable, onAbort } from "../../async/abort.ts";
import { widenWindow } from "./channel-window.ts";
import type { Connection } from "./connection.ts";
import type { Hop } from "./hops.ts";
import { UserCommand } from "./user-command.ts";

/** What carries one SSH connection: a socket, a ProxyCommand or a jump host's channel. */
export interface Wire {
  stream: Duplex;
  /** Where its bytes enter and leave this process. */
  ends: { input: Socket; output: Socket };
  /** Ends it, and what it has yet to send. */
  cut(): void;
  /** The server's address, if it is reached directly. */
  address?: string;
  /** Resolves to what its ProxyCommand said of a failure. */
  complaint?(): Promise<string>;
}

const lookups = new Map<string, Parameters<LookupFunction>[2][]>();

export async function openSocket(hop: Hop, address: string | undefined, signal: AbortSignal): Promise<Wire> {
  const { settings } = hop;
  const socket = connect({
    host: address ?? hop.host,
    port: hop.port,
    family: { inet: 4, inet6: 6 }[settings.word("addressfamily")?.toLowerCase() ?? ""],
    localAddress: settings.word("bindaddress"),
    noDelay: true,
    lookup: sharedLookup,
  }).on("error", () => {});
  try {
    await abortable(once(socket, "connect"), signal);
  } catch (error) {
    socket.destroy();
    throw error instanceof AggregateError ? error.errors[0] : error;
  }
  return {
    stream: socket,
    ends: { input: socket, output: socket },
    // After a plain close the kernel goes on trying, and would deliver old input when the link returns.
    cut: () => (socket.readyState === "open" ? socket.resetAndDestroy() : socket.destroy()),
    address: socket.remoteAddress,
  };
}

/** A look-up cannot be cancelled, so over a long outage those of abandoned attempts would form a queue. */
const sharedLookup: LookupFunction = (host, options, done) => {
  const key = JSON.stringify([host, options]);
  const waiting = lookups.get(key);
  if (waiting) return void waiting.push(done);
  const all = [done];
  lookups.set(key, all);
  lookup(host, options, (...result) => {
    lookups.delete(key);
    for (const each of all) each(...result);
  });
};

export function openProxy(line: string, { settings }: Hop): Wire {
  const command = new UserCommand(line, settings.caller, "exec");
  const { stdin, stdout } = command.child;
  const closed = new Promise((resolve) => command.child.on("close", resolve));
  const stream = relay(stdout, stdin).on("close", () => command.end());
  return {
    stream,
    cut: () => stream.destroy(),
    ends: { input: stdout as Socket, output: stdin as Socket },
    complaint: () => closed.then(() => command.complaint),
  };
}

export async function openTunnel(jump: Connection, { host, port }: Hop, signal: AbortSignal): Promise<Wire> {
  const opening = new Promise<ClientChannel>((resolve, reject) => {
    jump.client.forwardOut("127.0.0.1", 0, host, port, (error, channel) =>
      error ? reject(error) : resolve(channel),
    );
  });
  const channel = await abortable(opening, signal, (late) => late.destroy());
  const stream = relay(channel, channel);
  widenWindow(channel);
  const stop = onAbort(jump.closed, () => stream.destroy());
  stream.on("close", () => {
    stop();
    channel.destroy();
  });
  return { stream, cut: () => stream.destroy(), ends: jump.wire.ends };
}

/** One stream that closes at once when it is destroyed. SSH's own windows bound what it holds. */
function relay(input: Readable, output: Writable): Duplex {
  const stream = new Duplex({
    allowHalfOpen: false,
    read() {},
    write(chunk, _encoding, done) {
      output.write(chunk);
      done();
    },
  });
  output.on("error", () => {});
  input.on("data", (chunk) => stream.push(chunk));
  input.on("end", () => stream.push(null)).on("error", () => stream.destroy());
  return stream;
}
