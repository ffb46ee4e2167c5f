import { abortable, bounded, onAbort, pause } from "../../async/abort.ts";
import { messageOf, RdpError, systemCode } from "../../protocol/errors.ts";
import { endpoint } from "./address.ts";
import { chooseAlgorithms } from "./algorithms.ts";
import { Connection } from "./connection.ts";
import { hedge } from "./hedge.ts";
import type { Hop } from "./hops.ts";
import type { HostTrust } from "./host-trust.ts";
import type { Ask } from "./keyring.ts";
import { UserAuth } from "./userauth.ts";
import { openProxy, openSocket, openTunnel } from "./wire.ts";

export interface Approach {
  hop: Hop;
  trust: HostTrust;
  ask: Ask;
  compress: boolean;
  jump?: Connection;
  /** In place of the host's name. */
  address?: string;
  /** Whether a session waits for this, after a loss. Otherwise a slow server is spared further attempts. */
  isUrgent: boolean;
  /** Told when an SSH server has shown its key, trusted or not. */
  onReached(): void;
}

/** A connection to a server whose key is trusted, which has been sent nothing of ours yet. */
export interface Greeted {
  connection: Connection;
  auth: UserAuth;
  hostKey: Buffer;
}

/** What a failed try has seen. */
interface Seen {
  hostKey?: Buffer;
  firstWords?: string;
  hasHungUp?: boolean;
}

const HANDSHAKE_SECONDS = 15;
/** A ProxyCommand may have someone sign in first. */
const PROXY_SECONDS = 120;
/** A timer that is set for over 24 days fires at once. */
const LONGEST_SECONDS = 86_400;
/** What sshd says, before it hangs up, when too many logins are under way. */
const CROWDED = /^(Exceeded MaxStartups|Not allowed at this time)/;
const CROWDED_TRIES = 20;
/** An older sshd says nothing, and a reset can overtake what a newer one has said. */
const HUNG_UP_TRIES = 3;
const CROWDED_PAUSE_MS = 250;

const SOCKET_FAILURES: Record<string, string> = {
  ECONNREFUSED: "the connection was refused, so nothing listens on that port",
  ENOTFOUND: "there is no host of that name",
  EAI_AGAIN: "the name could not be looked up",
};

export async function shakeHands(approach: Approach, signal: AbortSignal): Promise<Greeted> {
  const { hop, trust, ask } = approach;
  const usual = hop.proxyCommand ? PROXY_SECONDS : HANDSHAKE_SECONDS;
  const seconds = Math.min(hop.settings.seconds("connecttimeout") || usual, LONGEST_SECONDS);
  const isHedged = approach.isUrgent && !hop.proxyCommand;
  for (let tries = 1; ; tries++) {
    const seen: Seen = {};
    try {
      const greeted = await bounded(seconds * 1000, signal, (inTime) =>
        isHedged
          ? hedge((own, answered) => tryOnce(approach, seen, own, answered), inTime)
          : tryOnce(approach, seen, inTime),
      );
      if (!greeted) throw new Error(`it did not answer within ${seconds} s`);
      return greeted;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof RdpError) {
        // The question is put between two connections, since a server gives a login little time.
        if (error.code !== "host_key_unknown" || !seen.hostKey || !(await trust.confirm(seen.hostKey, ask)))
          throw error;
      } else if (tries < triesFor(hop, seen)) {
        await pause(CROWDED_PAUSE_MS * (0.5 + Math.random()), signal);
      } else throw unreachable(approach, error, seen);
    }
  }
}

function triesFor({ proxyCommand }: Hop, { firstWords, hasHungUp }: Seen): number {
  if (CROWDED.test(firstWords ?? "")) return CROWDED_TRIES;
  return hasHungUp && !firstWords && !proxyCommand ? HUNG_UP_TRIES : 1;
}

async function tryOnce(
  approach: Approach,
  seen: Seen,
  signal: AbortSignal,
  onAnswer?: () => void,
): Promise<Greeted> {
  const { hop, trust, jump, address, compress } = approach;
  const algorithms = chooseAlgorithms(hop.settings, trust.heldTypes, compress);
  const wire = hop.proxyCommand
    ? openProxy(hop.proxyCommand, hop)
    : await (jump ? openTunnel(jump, hop, signal) : openSocket(hop, address, signal));
  const connection = new Connection(wire);
  const stop = onAbort(signal, () => connection.close(signal.reason));
  let handshakeAt = 0;
  const greeted = new Promise<Greeted>((resolve) => {
    connection.client.once("handshake", () => (handshakeAt = performance.now()));
    connection.client.connect({
      sock: wire.stream,
      username: hop.user,
      readyTimeout: 0,
      // Other servers than OpenSSH forward Unix sockets too.
      strictVendor: false,
      algorithms,
      hostVerifier(key: Buffer) {
        if (!seen.hostKey) approach.onReached();
        seen.hostKey = Buffer.from(key);
        const refusal = trust.refuse(key);
        if (refusal) connection.close(refusal);
        return !refusal;
      },
      authHandler() {
        // Between the handshake and this call lies one exchange that costs the server no work.
        connection.roundTripMs = performance.now() - handshakeAt;
        resolve({ connection, auth, hostKey: seen.hostKey as Buffer });
      },
    });
    const auth = new UserAuth(connection.client, hop.user, connection.closed);
    wire.stream.once("data", (chunk: Buffer) => {
      seen.firstWords = chunk.toString("latin1", 0, 80);
      onAnswer?.();
    });
  });
  try {
    return await abortable(greeted, connection.closed);
  } catch (error) {
    connection.close();
    seen.hasHungUp ||= !signal.aborted;
    const complaint = !(error instanceof RdpError) && (await wire.complaint?.());
    throw complaint ? new Error(complaint) : error;
  } finally {
    stop();
  }
}

function unreachable({ hop, jump }: Approach, error: unknown, { firstWords = "" }: Seen): RdpError {
  const cause = SOCKET_FAILURES[systemCode(error) ?? ""] ?? messageOf(error).replace(/^\(SSH\) |\.$/g, "");
  const failure = (why: string, hint: string): RdpError => {
    const way = hop.proxyCommand ? " through its ProxyCommand" : jump ? " from the jump host" : "";
    const what = hop.isJump ? "the jump host" : "an SSH server at";
    return new RdpError("unreachable", `Cannot reach ${what} ${endpoint(hop)}${way}: ${why}.`, hint);
  };
  if (CROWDED.test(firstWords))
    return failure("it turns new logins away (MaxStartups or PerSourcePenalties)", "Try again later.");
  if (/no matching/.test(cause))
    return failure(
      cause,
      "An old server may need HostKeyAlgorithms, KexAlgorithms or Ciphers in ~/.ssh/config.",
    );
  if (hop.proxyCommand)
    return failure(cause, "Try that command by hand. It has no terminal here, and cannot ask.");
  if (jump)
    return failure(cause, "Check that address, and AllowTcpForwarding and PermitOpen on the jump host.");
  if (firstWords && !firstWords.includes("SSH-"))
    return failure("what answers there is not SSH", "Check --port.");
  return failure(cause, "Check --host and --port, and that sshd runs there.");
}
