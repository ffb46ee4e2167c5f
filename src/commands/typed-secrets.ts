import { RdpError } from "../protocol/errors.ts";
import { SECRET_PREFIX, SecretMask } from "../protocol/secrets.ts";
import type { Session } from "../session/session.ts";
import type { Call } from "./call.ts";

const MAX_SECRET_LENGTH = 1024;

const masks = new WeakMap<Session, SecretMask>();

/** Gets a secret from the calling process. From then on, the session's replies do not show it. */
export async function fetchSecret(call: Call, session: Session, name: string): Promise<string> {
  const variable = SECRET_PREFIX + name.toUpperCase();
  const value = await call.ask({ text: variable, secret: true, variable });
  if (!value) {
    throw new RdpError(
      "not_found",
      `No secret named ${name} was supplied.`,
      `The user sets ${variable} where rdp-cli is started. Or ask them to type it, with \`rdp-cli handoff --private\`.`,
    );
  }
  // A tab or a line end would move the focus, and put the rest in some other field.
  if (/[\p{Cc}\p{Cs}]/u.test(value) || value.length > MAX_SECRET_LENGTH) {
    throw new RdpError(
      "usage",
      `${variable} is not one line of up to ${MAX_SECRET_LENGTH} printable characters.`,
      "Check it for a line end or a tab.",
    );
  }
  masks.getOrInsertComputed(session, () => new SecretMask()).add(value);
  return value;
}

export function withoutSecrets<T>(session: Session, data: T): T {
  return masks.get(session)?.apply(data) ?? data;
}

/** The outcome of a command, whose reply or error may quote the screen of the session with this id. */
export async function keepingSecrets<T>({ broker }: Call, id: unknown, outcome: Promise<T>): Promise<T> {
  const session = broker.sessions.find(typeof id === "string" ? id : undefined);
  if (!session) return outcome;
  try {
    return withoutSecrets(session, await outcome);
  } catch (cause) {
    if (!masks.has(session)) throw cause;
    const error = RdpError.from(cause);
    const { message, hint, details } = error;
    const shown = withoutSecrets(session, { message, hint, details });
    const masked = new RdpError(error.code, shown.message, shown.hint, shown.details);
    throw Object.assign(masked, { cause: error.cause });
  }
}
