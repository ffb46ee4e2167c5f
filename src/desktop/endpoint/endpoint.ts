import type { Duplex } from "node:stream";
import { RdpError } from "../../protocol/errors.ts";
import type { Caller } from "../../protocol/messages.ts";
import type { Desktop } from "../desktop.ts";
import type { Size } from "../geometry.ts";

/** A VNC or RDP server that its owner has set up, and the terms on which the user will talk to it. */
export interface Endpoint {
  /** The same for all sessions that reach it the same way. */
  readonly id: string;
  /** What its certificate must name. With `--via`, it is the SSH host that looks the name up. */
  readonly host: string;
  readonly port: number;
  /** For messages, such as `desk.example:5900`. */
  readonly name: string;
  readonly user: string | undefined;
  /** The SHA-256 of the one certificate to trust, as 64 hex digits in lower case. */
  readonly certPin: string | undefined;
  /** `required` after a pin, and once a link has been encrypted. `shielded` is the default. */
  readonly encryption: "required" | "shielded" | "optional";
  /** The size to ask for, where the client has a say. */
  readonly size: Size | undefined;
  /** The XKB layout by which an RDP server reads keys, if it is not the US one. */
  readonly keyboard: string | undefined;
  readonly sessionId: string;
  readonly caller: Caller;
  /** Whether the user has supplied a password, and so expects to be asked for it. */
  readonly hasPassword: boolean;
  /** May ask a person. Without one it fails as `auth_failed`, with the reason `secret_needed`. */
  password(signal: AbortSignal): Promise<string>;
  /** Makes a new TCP connection, directly or through SSH. */
  dial(signal: AbortSignal): Promise<Line>;
}

export interface Line {
  /** It closes when the link under it is lost. Its errors have a listener already. */
  stream: Duplex;
  /** Whether it goes over loopback or through SSH. */
  isShielded: boolean;
}

/** Resolves when the desktop is ready for work. */
export type OpenEndpoint = (endpoint: Endpoint, signal: AbortSignal) => Promise<Desktop>;

export function untoldClipboard({ name }: Pick<Endpoint, "name">): RdpError {
  return new RdpError(
    "not_found",
    `${name} has told of no copy since this link was made, so what its clipboard holds is unknown.`,
    "Copy something on the desktop, then ask again.",
  );
}

/** A desktop that closes with this ends its session, where any other loss is mended. */
export class Dismissal extends RdpError {
  constructor(endpoint: Pick<Endpoint, "name">, what: string, hint: string, reason: string) {
    super("display_unavailable", `The server at ${endpoint.name} ${what}.`, hint, { reason });
  }
}

export class Nonsense extends Dismissal {
  constructor(endpoint: Pick<Endpoint, "name">, what: string) {
    super(endpoint, what, "Check --protocol and --port, and the server's log.", "protocol_error");
  }
}
