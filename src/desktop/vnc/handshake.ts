// From a new connection to a logged-in one: RFC 6143, and VeNCrypt.
import { createCipheriv } from "node:crypto";
import { onAbort } from "../../async/abort.ts";
import { RdpError } from "../../protocol/errors.ts";
import { secure } from "../endpoint/certificate.ts";
import { type Endpoint, Nonsense } from "../endpoint/endpoint.ts";
import { pack, printable, Wire } from "./wire.ts";

interface Security {
  type: number;
  name: string;
  hasTls: boolean;
  login: "none" | "challenge" | "account";
}

/** Strongest first. */
const SECURITIES: Security[] = [
  { type: 262, name: "X509Plain", hasTls: true, login: "account" },
  { type: 261, name: "X509Vnc", hasTls: true, login: "challenge" },
  { type: 260, name: "X509None", hasTls: true, login: "none" },
  { type: 2, name: "VncAuth", hasTls: false, login: "challenge" },
  { type: 1, name: "None", hasTls: false, login: "none" },
];
const VENCRYPT = 19;
const OTHER_NAMES: Record<number, string> = {
  5: "RA2",
  6: "RA2ne",
  16: "Tight",
  18: "anonymous TLS",
  30: "Apple's",
  129: "RA2_256",
  256: "Plain",
  257: "TLSNone",
  258: "TLSVnc",
  259: "TLSPlain",
};
const MAX_REASON_BYTES = 4096;
/** An RDP server, among others, waits for its client to speak first. */
const GREETING_MS = 10_000;

export interface LoggedIn {
  wire: Wire;
  security: string;
  certificate: string | undefined;
}

/** The connection is closed when `life` fires, which also ends a login that is under way. */
export async function logIn(endpoint: Endpoint, life: AbortSignal, triesVencrypt = true): Promise<LoggedIn> {
  const { stream, isShielded } = await endpoint.dial(life);
  let wire = new Wire(stream, endpoint.name);
  onAbort(life, () => wire.close());
  const minor = await greet(wire, endpoint);
  const types = await readTypes(wire, minor, endpoint);

  const isWrapped = minor > 3 && triesVencrypt && types.includes(VENCRYPT);
  const subtypes = isWrapped ? await readSubtypes(wire, endpoint) : [];
  const security = choose([...subtypes, ...types], endpoint, isShielded);
  if (isWrapped && !subtypes.includes(security.type)) {
    // There is no way back out of VeNCrypt.
    wire.close();
    return logIn(endpoint, life, false);
  }
  if (minor > 3) wire.send(pack(isWrapped ? "4" : "1", security.type));

  let certificate: string | undefined;
  if (security.hasTls) {
    if (!isWrapped || (await wire.number(1)) !== 1) throw new Nonsense(endpoint, "did not start TLS");
    const secured = await secure(wire.detach(), endpoint, life);
    certificate = secured.fingerprint;
    wire = new Wire(secured.socket, endpoint.name);
  }
  await prove(wire, security, endpoint, life);
  if ((minor === 8 || security.type !== 1) && (await wire.number(4)) !== 0) {
    const reason = minor === 8 ? await readReason(wire).catch(() => "") : "";
    throw new RdpError(
      "auth_failed",
      `${endpoint.name} refused the login${reason && `: ${reason}`}.`,
      security.login === "account" ? "Check --user and the password." : "Check the password.",
    );
  }
  return { wire, security: security.name, certificate };
}

/** Agrees on RFB 3.3, 3.7 or 3.8, and gives the minor number. */
async function greet(wire: Wire, endpoint: Endpoint): Promise<number> {
  const patience = setTimeout(() => wire.close(), GREETING_MS);
  const greeting = await wire
    .bytes(12)
    .catch(() => {
      const hint = "Check --protocol and --port, and that the server takes another viewer.";
      throw new RdpError("unreachable", `${endpoint.name} sent no VNC greeting.`, hint);
    })
    .finally(() => clearTimeout(patience));
  const [, major, offered] = /^RFB (\d{3})\.(\d{3})\n$/.exec(greeting.toString("latin1"))?.map(Number) ?? [];
  if (!major || offered === undefined)
    throw new Nonsense(endpoint, `does not speak VNC: it said ${JSON.stringify(printable(greeting))}`);
  const minor = major > 3 || offered >= 8 ? 8 : offered === 7 ? 7 : 3;
  wire.send(Buffer.from(`RFB 003.00${minor}\n`));
  return minor;
}

async function readTypes(wire: Wire, minor: number, { name }: Endpoint): Promise<number[]> {
  const types = minor === 3 ? [await wire.number(4)] : [...(await wire.bytes(await wire.number(1)))];
  if (types[0]) return types;
  const reason = await readReason(wire);
  throw new RdpError("auth_failed", `${name} turned the connection away: ${reason}.`, "Try again later.");
}

async function readSubtypes(wire: Wire, endpoint: Endpoint): Promise<number[]> {
  wire.send(pack("1", VENCRYPT));
  await wire.bytes(2);
  wire.send(pack("11", 0, 2));
  if ((await wire.number(1)) !== 0) throw new Nonsense(endpoint, "does not take VeNCrypt 0.2");
  const list = await wire.bytes(4 * (await wire.number(1)));
  return Array.from({ length: list.length / 4 }, (_, at) => list.readUInt32BE(4 * at));
}

async function readReason(wire: Wire): Promise<string> {
  return printable(await wire.bytes(Math.min(await wire.number(4), MAX_REASON_BYTES))).replace(/\.$/, "");
}

/** Whatever has TLS comes before whatever has not, so a doubtful certificate is never got round. */
function choose(offered: number[], endpoint: Endpoint, isShielded: boolean): Security {
  const { name, encryption, user, hasPassword } = endpoint;
  const known = SECURITIES.filter(({ type }) => offered.includes(type));
  const names = [...new Set(offered)]
    .filter((type) => type !== VENCRYPT)
    .map((type) => known.find((each) => each.type === type)?.name ?? OTHER_NAMES[type] ?? `type ${type}`);
  const offer = `${name} offers ${names.slice(0, 10).join(", ") || "no way to log in"}`;
  if (known.length === 0) {
    const hint = `Have it offer one of ${SECURITIES.map((each) => each.name).join(", ")}.`;
    throw new RdpError("unsupported", `${offer}, which rdp-cli does not speak.`, hint);
  }
  const strongest = known.filter(({ hasTls }) => hasTls === known[0]?.hasTls);
  if (!known[0]?.hasTls && encryption === "required") {
    throw new RdpError(
      "cert_untrusted",
      `${offer}, and no certificate, though this session must have one.`,
      "Give the server a certificate (VeNCrypt X509), or connect through --via without --cert-pin.",
      { reason: "no_certificate" },
    );
  }
  if (!known[0]?.hasTls && encryption === "shielded" && !isShielded) {
    throw new RdpError(
      "policy_denied",
      `${offer}, so the screen and all that is typed would cross the network unencrypted.`,
      "Use --via USER@HOST, or on a network that you trust, --allow-unencrypted.",
      { reason: "unencrypted" },
    );
  }
  const order = ["account", "challenge"].filter((login) => user || login !== "account");
  const chosen = (hasPassword ? order : ["none", ...order])
    .map((login) => strongest.find((each) => each.login === login))
    .find(Boolean);
  if (chosen) return chosen;
  if (strongest.some(({ login }) => login === "account"))
    throw new RdpError("auth_failed", `${name} wants a user name.`, "Give --user.");
  throw new RdpError(
    "auth_failed",
    `${name} asks for no password, so it may not be the server that you mean.`,
    "If it is, leave out --password-stdin.",
    { reason: "no_password_asked" },
  );
}

async function prove(
  wire: Wire,
  { login }: Security,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<void> {
  if (login === "none") return;
  const password = Buffer.from(await endpoint.password(signal));
  if (login === "account") {
    const user = Buffer.from(endpoint.user ?? "");
    return wire.send(pack("44", user.length, password.length), user, password);
  }
  // The key is the first eight bytes, each mirrored. Triple DES with one key is DES, which OpenSSL 3 hides.
  const mirrored = (byte = 0): number =>
    Number.parseInt([...byte.toString(2).padStart(8, "0")].reverse().join(""), 2);
  const key = Buffer.from(Array.from({ length: 24 }, (_, at) => mirrored(password[at % 8])));
  wire.send(createCipheriv("des-ede3", key, null).update(await wire.bytes(16)));
}
