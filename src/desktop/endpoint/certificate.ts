import { hash } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { checkServerIdentity, connect, getCACertificates, type TLSSocket } from "node:tls";
import { abortable } from "../../async/abort.ts";
import { messageOf, RdpError, systemCode } from "../../protocol/errors.ts";
import { readRegularFile } from "../../protocol/regular-file.ts";
import type { Endpoint } from "./endpoint.ts";

const MAX_ROOTS_BYTES = 16 * 1024 * 1024;
/** Debian and Arch; Fedora; SUSE; Alpine. */
const SYSTEM_ROOTS = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

export interface Secured {
  socket: TLSSocket;
  /** The certificate's SHA-256, as `--cert-pin` takes it. */
  fingerprint: string;
}

/** Starts TLS on a stream. It resolves only if the certificate is trusted, and nothing has been sent by then. */
export async function secure(stream: Duplex, endpoint: Endpoint, signal: AbortSignal): Promise<Secured> {
  const { host, name, certPin } = endpoint;
  const socket = connect({
    socket: stream,
    host,
    servername: isIP(host) ? undefined : host,
    ca: certPin ? [] : await systemRoots(endpoint),
    // The verdict is ours, so that a refusal can show the fingerprint.
    rejectUnauthorized: false,
  });
  socket.on("error", () => {}).on("close", () => stream.destroy());
  try {
    const shaken = once(socket, "secureConnect").catch((error) => {
      const why = (error as { reason?: string }).reason ?? messageOf(error);
      throw new RdpError("unreachable", `TLS with ${name} failed: ${why}.`, "See the server's log.");
    });
    await abortable(shaken, signal);
    const certificate = socket.getPeerCertificate();
    const fingerprint = hash("sha256", certificate.raw ?? "");
    const doubt = certPin
      ? certPin !== fingerprint && "is not the one that --cert-pin names"
      : socket.authorized
        ? checkServerIdentity(host, certificate) && `is not for ${host}`
        : `is not trusted by this system (${socket.authorizationError})`;
    if (!doubt) return { socket, fingerprint };
    throw new RdpError(
      "cert_untrusted",
      `The certificate of ${name} ${doubt}. Its SHA-256 fingerprint is ${fingerprint}.`,
      "Compare that with `openssl x509 -noout -fingerprint -sha256 -in CERT` on the server, then pass it as --cert-pin.",
      { fingerprint },
    );
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

/** Undefined leaves it to the roots that come with Node. */
async function systemRoots({ caller: { env } }: Endpoint): Promise<Buffer | string[] | undefined> {
  if (env.SSL_CERT_FILE) {
    const refuse = (why: string): never => {
      const message = `SSL_CERT_FILE names ${env.SSL_CERT_FILE}, which cannot be read (${why}).`;
      throw new RdpError("usage", message, "Correct it, or unset it.");
    };
    const roots = await readRegularFile(env.SSL_CERT_FILE, MAX_ROOTS_BYTES).catch((error) =>
      refuse(systemCode(error) ?? messageOf(error)),
    );
    // A device, such as /dev/null, names no authority.
    return roots ?? Buffer.alloc(0);
  }
  if (process.platform !== "linux") return [...getCACertificates("system"), ...getCACertificates("bundled")];
  return Promise.any(SYSTEM_ROOTS.map((path) => readFile(path))).catch(() => undefined);
}
