import type { Duplex } from "node:stream";
import { abortable } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import { secure } from "../endpoint/certificate.ts";
import { type Endpoint, Nonsense } from "../endpoint/endpoint.ts";

/** What FreeRDP is held to on its own connection. */
export interface Terms {
  security: "NLA" | "TLS";
  /** The SHA-256 of the certificate that was judged. */
  fingerprint: string;
}

/** An X.224 Connection Request that offers TLS and NLA (MS-RDPBCGR 2.2.1.1). */
const REQUEST = Buffer.from(["03000013", "0ee00000000000", "0100080003000000"].join(""), "hex");
const ANSWER_BYTES = 19;
/** A server from before TLS confirms the connection, and says no more. */
const BARE_ANSWER_BYTES = 11;
const CONFIRM = 0xd0;
const RESPONSE = 2;
const FAILURE = 3;
const SECURITIES: Record<number, Terms["security"]> = { 1: "TLS", 2: "NLA" };

/** Learns a server's security and judges its certificate, on a connection that carries nothing else. */
export async function negotiate(endpoint: Endpoint, signal: AbortSignal): Promise<Terms> {
  const { stream } = await endpoint.dial(signal);
  try {
    stream.write(REQUEST);
    const security = await abortable(readAnswer(stream, endpoint), signal);
    const { socket, fingerprint } = await secure(stream, endpoint, signal);
    socket.destroy();
    return { security, fingerprint };
  } finally {
    stream.destroy();
  }
}

/** The security that a server has chosen, or undefined while its answer is incomplete. */
export function securityOf(answer: Buffer, endpoint: Pick<Endpoint, "name">): Terms["security"] | undefined {
  if (answer.length < 6) return undefined;
  if (answer.toString("latin1", 0, 4) === "RFB ") throw new Nonsense(endpoint, "speaks VNC, not RDP");
  const length = answer.readUInt16BE(2);
  const isConfirm = answer[0] === 3 && (answer.readUInt8(5) & 0xf0) === CONFIRM;
  if (!isConfirm || ![ANSWER_BYTES, BARE_ANSWER_BYTES].includes(length))
    throw new Nonsense(endpoint, "does not speak RDP");
  if (answer.length < length) return undefined;
  const [kind, value] = length === ANSWER_BYTES ? [answer[11], answer.readUInt32LE(15)] : [RESPONSE, 0];
  const security = kind === RESPONSE ? SECURITIES[value] : undefined;
  if (security) return security;
  if (kind !== FAILURE && value !== 0) throw new Nonsense(endpoint, "chose a security that was not offered");
  throw new RdpError(
    "unsupported",
    `${endpoint.name} accepts neither NLA nor TLS, and RDP's older encryption cannot tell it from an impostor.`,
    "Have its owner turn TLS on. For xrdp, that is `security_layer=tls` and a key that it can read.",
    { reason: "weak_security" },
  );
}

function readAnswer(stream: Duplex, endpoint: Endpoint): Promise<Terms["security"]> {
  return new Promise((resolve, reject) => {
    let answer = Buffer.alloc(0);
    const read = (chunk: Buffer): void => {
      answer = Buffer.concat([answer, chunk.subarray(0, ANSWER_BYTES)]);
      try {
        const security = securityOf(answer, endpoint);
        if (!security) return;
        stream.off("data", read);
        resolve(security);
      } catch (error) {
        stream.destroy();
        reject(error);
      }
    };
    const hungUp = (): void =>
      reject(
        new RdpError(
          "unreachable",
          `${endpoint.name} hung up without an answer.`,
          "Check --protocol and --port.",
        ),
      );
    stream.on("data", read).once("end", hungUp).once("close", hungUp);
  });
}
