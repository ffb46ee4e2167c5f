import { RdpError } from "../../protocol/errors.ts";
import { Dismissal, type Endpoint } from "../endpoint/endpoint.ts";
import type { Log } from "./log.ts";

const REFUSALS =
  /AUTHENTICATION|_LOGON_(?!TIMEOUT)|PASSWORD|ACCOUNT|ACCESS_DENIED|PRIVILEGES|CREDENTIALS|CLIENT_REVOKED/;

/** Coming back after these would throw a person out, or log in to a desktop that someone has just closed. */
const DISMISSALS: Record<string, string> = {
  ERRINFO_DISCONNECTED_BY_OTHER_CONNECTION: "has given the desktop to another connection",
  ERRINFO_RPC_INITIATED_DISCONNECT: "has ended the connection on purpose",
  ERRINFO_RPC_INITIATED_DISCONNECT_BY_USER: "has ended the connection on purpose",
  ERRINFO_RPC_INITIATED_LOGOFF: "has logged the user off",
  // FreeRDP also says this of a server that takes its leave and gives no reason.
  ERRINFO_LOGOFF_BY_USER: "has logged the user off, or closed the connection on purpose",
};

/** Why FreeRDP ended before it showed a desktop. */
export function failureOf(log: Log, { name }: Endpoint): RdpError {
  const { fault = "", farewell = "" } = log;
  if (log.hasRefusedCertificate) {
    return new RdpError(
      "cert_untrusted",
      `${name} showed one certificate and then another, so no password was sent.`,
      "Someone may be in between. If several servers share that address, connect to one of them.",
    );
  }
  // FreeRDP's own servers, GNOME's among them, answer a wrong password by hanging up.
  if (log.isProving || REFUSALS.test(`${fault} ${farewell}`)) {
    const cause = REFUSALS.exec(fault) ? ` (${fault})` : "";
    return new RdpError(
      "auth_failed",
      `${name} refused the user name or the password${cause}.`,
      "Check --user and the password. GNOME's are those in its sharing settings, not the account's.",
    );
  }
  return new RdpError(
    "unreachable",
    `FreeRDP could not connect to ${name}: ${farewell || fault || log.complaint || "it gave no reason"}.`,
    "See the server's log.",
  );
}

/** Why FreeRDP ended after that. */
export function lossOf({ farewell = "" }: Log, endpoint: Endpoint): RdpError {
  const dismissal = DISMISSALS[farewell];
  if (dismissal) return new Dismissal(endpoint, dismissal, "Connect again, if that is wanted.", "dismissed");
  return new RdpError(
    "disconnected",
    `The connection to ${endpoint.name} was lost${farewell && ` (${farewell})`}.`,
    "Run `rdp-cli status` to see whether the session is back.",
  );
}
