import ssh2, { type Client, type ClientErrorExtensions } from "ssh2";
import { onAbort } from "../../async/abort.ts";
import { messageOf, RdpError, systemCode } from "../../protocol/errors.ts";
import type { HostTrust } from "./host-trust.ts";
import type { Identity } from "./identity.ts";

export interface Account {
  host: string;
  port: number;
  user: string;
  trust: HostTrust;
  identities: Identity[];
}

export interface Login {
  client: Client;
  roundTripMs: number;
}

const HANDSHAKE_MS = 15_000;
const KEEPALIVE_MS = 5_000;

const SOCKET_FAILURES: Record<string, string> = {
  ECONNREFUSED: "the connection was refused, so nothing listens on that port",
  ENOTFOUND: "there is no host of that name",
  EAI_AGAIN: "the name could not be looked up",
};

/** Opens one SSH connection. The host's key is judged before any credential is offered. */
export function logIn(account: Account, compress: boolean, signal: AbortSignal): Promise<Login> {
  const { host, port, user, trust, identities } = account;
  const client = new ssh2.Client();
  const untried = [...identities];
  let refusal: RdpError | undefined;
  let handshakeAt = 0;
  let roundTripMs: number | undefined;
  let stop = (): void => {};

  return new Promise<Login>((resolve, reject) => {
    const fail = (error: unknown): void => {
      reject(error);
      client.destroy();
    };
    client
      .on("error", (error) => fail(refusal ?? explain(error, account)))
      .on("close", () => reject(explain(new Error("it closed the connection"), account)))
      .on("handshake", () => (handshakeAt = performance.now()))
      .on("ready", () => resolve({ client, roundTripMs: roundTripMs ?? 0 }))
      .connect({
        host,
        port,
        username: user,
        readyTimeout: HANDSHAKE_MS,
        keepaliveInterval: KEEPALIVE_MS,
        keepaliveCountMax: 2,
        // Other servers than OpenSSH forward Unix sockets too.
        strictVendor: false,
        algorithms: {
          serverHostKey: trust.algorithms,
          compress: compress ? ["zlib@openssh.com", "zlib", "none"] : ["none", "zlib@openssh.com", "zlib"],
        },
        hostVerifier(key: Buffer) {
          refusal = trust.refuse(key);
          return !refusal;
        },
        authHandler() {
          // Between the handshake and the first call lies one exchange that costs the server no work.
          roundTripMs ??= performance.now() - handshakeAt;
          const identity = untried.shift();
          return identity ? { type: "publickey", username: user, key: identity.key } : false;
        },
      })
      .setNoDelay(true);
    stop = onAbort(signal, () => fail(signal.reason));
  }).finally(() => stop());
}

function explain(error: Error & ClientErrorExtensions, { host, port, user, identities }: Account): RdpError {
  if (error.level === "client-authentication" || /authentication failures/i.test(error.message)) {
    return new RdpError(
      "auth_failed",
      `${host}:${port} refused the login of ${user} with the key ${identities.map(({ path }) => path).join(", ")}.`,
      "Check --user, and that the key's public half is in that account's authorized_keys.",
      { reason: "refused" },
    );
  }
  const cause = SOCKET_FAILURES[systemCode(error) ?? ""] ?? messageOf(error);
  return new RdpError(
    "unreachable",
    `Cannot reach an SSH server at ${host}:${port}: ${cause}.`,
    "Check --host and --port, and that sshd runs there.",
  );
}
