/** Refusals by a guard: nothing was sent. */
const GUARD_CODES = [
  "observation_required",
  "observation_stale",
  "human_control",
  "paused",
  "private",
  "policy_denied",
  "path_outside_root",
  "already_exists",
] as const;

export type ErrorCode =
  | (typeof GUARD_CODES)[number]
  | "usage"
  | "limit_exceeded"
  | "unsupported"
  | "timeout"
  | "session_not_found"
  | "busy"
  | "internal"
  | "unreachable"
  | "host_key_unknown"
  | "host_key_mismatch"
  | "cert_untrusted"
  | "auth_failed"
  | "display_unavailable"
  | "display_unauthorized"
  | "app_failed"
  | "disconnected"
  | "not_found"
  | "ambiguous"
  | "not_delivered"
  | "permission_denied"
  | "no_space"
  | "flow_invalid"
  | "assertion_failed"
  | "audit_broken";

export interface Details {
  /** For input: whether anything reached the desktop. */
  dispatched?: boolean | "unknown";
  /** All of the input had left before the failure. */
  whole?: true;
  [name: string]: unknown;
}

export interface ErrorBody {
  code: ErrorCode;
  /** The cause, in plain words. */
  message: string;
  /** The next step. */
  hint: string;
  details: Details;
}

export type Reply<Data = Record<string, unknown>> =
  { ok: true; data: Data } | { ok: false; error: ErrorBody };

export class RdpError extends Error {
  override readonly name = "RdpError";
  readonly code: ErrorCode;
  readonly hint: string;
  readonly details: Details;

  constructor(code: ErrorCode, message: string, hint: string, details: Details = {}) {
    super(message);
    this.code = code;
    this.hint = hint;
    this.details = details;
  }

  /** Anything that is not already ours is a fault in rdp-cli. */
  static from(error: unknown): RdpError {
    // By name, since the CLI and the MCP server that it loads each have a copy of this class.
    if (error instanceof Error && error.name === "RdpError") return error as RdpError;
    const fault = new RdpError(
      "internal",
      messageOf(error),
      "This is a fault in rdp-cli; broker.log has more.",
    );
    return Object.assign(fault, { cause: error });
  }

  with(details: Details): RdpError {
    const fuller = new RdpError(this.code, this.message, this.hint, { ...this.details, ...details });
    return Object.assign(fuller, { cause: this.cause });
  }

  toReply(): Reply<never> {
    const { code, message, hint, details } = this;
    return { ok: false, error: { code, message, hint, details } };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT` of a system error. */
export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function isAbsent(error: unknown): boolean {
  return systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR";
}

/** For a file of this machine that the system would not write. */
export function writeFailureCode(error: unknown): "no_space" | "permission_denied" {
  return systemCode(error) === "ENOSPC" || systemCode(error) === "EDQUOT" ? "no_space" : "permission_denied";
}

export function isRefusal(code: ErrorCode): boolean {
  return GUARD_CODES.some((guard) => guard === code);
}

export function exitStatus(reply: Reply<unknown>): number {
  if (reply.ok) return 0;
  if (reply.error.code === "usage") return 2;
  // A guard that stops long input halfway has not "refused with nothing sent".
  const refused = isRefusal(reply.error.code) && !reply.error.details.dispatched;
  return refused ? 3 : 1;
}

export function sessionDisconnected(): RdpError {
  return new RdpError("disconnected", "The session was disconnected.", "Connect again.");
}
