import { onAbort, scoped } from "../../async/abort.ts";
import { messageOf, RdpError } from "../../protocol/errors.ts";
import { endpoint } from "./address.ts";
import { Authentication } from "./authenticate.ts";
import type { Connection } from "./connection.ts";
import { shakeHands } from "./handshake.ts";
import type { Hop } from "./hops.ts";
import { HostTrust } from "./host-trust.ts";
import { gatherIdentities } from "./identities.ts";
import type { Attendant, Keyring } from "./keyring.ts";
import { fingerprint } from "./known-hosts.ts";
import { LoginRecord } from "./login-record.ts";
import { askerFor, Secrets } from "./secrets.ts";

/** What all logins to one host share. */
export interface Way {
  hops: Hop[];
  keyring: Keyring;
  /** The key that each hop has shown, in base64, by alias. Logins add to it. */
  hostKeys: Record<string, string>;
}

export interface LoginOptions {
  attendant?: Attendant;
  /** Whether it is beside one that is still there. */
  isFurther?: boolean;
  compress?: boolean;
  /** Where an earlier login found the host, whose name may stand for several machines. */
  address?: string;
}

/** Logs in to each hop through the one before. A hop's key is judged before it is offered any credential. */
export async function logIn(way: Way, options: LoginOptions, signal: AbortSignal): Promise<Connection> {
  for (const { name } of options.attendant ? [] : way.hops) {
    // Going as far as the question would count as a failed login, or ring someone's phone.
    const { lacks } = way.keyring.habits(name);
    if (lacks) throw new LoginRecord(name, false, []).failure(lacks);
  }
  let last: Connection | undefined;
  for (const hop of way.hops) {
    const jump = last;
    try {
      last = await enter(hop, jump, way, options, signal);
    } catch (error) {
      jump?.close();
      throw error;
    }
    onAbort(last.closed, () => jump?.close());
  }
  if (!last) throw new Error("A way has at least one hop.");
  // Its pings cross every hop.
  last.watch();
  return last;
}

function enter(
  hop: Hop,
  jump: Connection | undefined,
  { hops, keyring, hostKeys }: Way,
  { attendant, isFurther, compress = false, address }: LoginOptions,
  outer: AbortSignal,
): Promise<Connection> {
  return scoped([outer], async (signal) => {
    const id = `${hop.isJump ? "via" : "to"} ${hop.alias}`;
    const earlier = hostKeys[id];
    const binds = !hop.isJump && !attendant;
    const [trust, { usable, remarks }] = await Promise.all([
      HostTrust.load(hop.trust, earlier ? { key: Buffer.from(earlier, "base64"), binds } : undefined),
      gatherIdentities(hop.keys, keyring, signal),
    ]);
    const { connection, auth, hostKey } = await shakeHands(
      {
        hop,
        trust,
        jump,
        address: hop === hops[0] ? address : undefined,
        isUrgent: earlier !== undefined && !isFurther,
        compress: compress && !hop.isJump,
        ask: askerFor(hop, attendant, signal),
        onReached: () => attendant?.report?.("reach", `An SSH server answers at ${endpoint(hop)}.`),
      },
      signal,
    );
    hostKeys[id] = hostKey.toString("base64");
    attendant?.report?.("host_key", `The key of ${hop.trust.name}, ${fingerprint(hostKey)}, is trusted.`);

    const habits = keyring.habits(hop.name);
    const record = new LoginRecord(hop.name, attendant !== undefined, remarks);
    const secrets = new Secrets(
      attendant?.answers ?? [],
      askerFor(hop, attendant, connection.closed),
      keyring,
      usable,
    );
    const stop = onAbort(signal, () => connection.close(signal.reason));
    try {
      const accepted = await new Authentication(hop, auth, secrets, habits, record).run(usable);
      attendant?.report?.("login", [`${hop.name} accepts ${accepted.join(" and ")}.`, ...remarks].join(" "));
      return connection;
    } catch (error) {
      connection.close(error);
      throw explain(connection.closed.reason, hop, record);
    } finally {
      stop();
    }
  });
}

function explain(error: unknown, hop: Hop, record: LoginRecord): RdpError {
  if (error instanceof RdpError) return error;
  if (/authentication failures/i.test(messageOf(error))) return record.tooManyTries();
  return new RdpError(
    "unreachable",
    `The link to ${hop.name} ended during the login (${messageOf(error)}).`,
    "Try again. A server allows only so long for an answer (LoginGraceTime).",
  );
}
