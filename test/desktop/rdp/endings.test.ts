import { expect, test } from "vitest";
import { Dismissal, type Endpoint } from "../../../src/desktop/endpoint/endpoint.ts";
import { failureOf, lossOf } from "../../../src/desktop/rdp/endings.ts";
import { Log } from "../../../src/desktop/rdp/log.ts";

const endpoint = { name: "the server" } as Endpoint;

/** The names are those of FreeRDP's error.h. */
function logOf(name: string): Log {
  const log = new Log();
  log.reader()(`[1:2] [ERROR][com.freerdp.core] - freerdp_set_last_error_ex ${name} [0x00010005]\n`);
  return log;
}

test.each([
  ["ERRINFO_DISCONNECTED_BY_OTHER_CONNECTION", true],
  ["ERRINFO_LOGOFF_BY_USER", true],
  ["ERRINFO_RPC_INITIATED_LOGOFF", true],
  ["ERRINFO_SERVER_DWM_CRASH", false],
])("whether %s rules out coming back: %s", (name, isFinal) => {
  expect(lossOf(logOf(name), endpoint) instanceof Dismissal).toBe(isFinal);
});

test.each([
  ["ERRCONNECT_LOGON_FAILURE", "auth_failed"],
  ["ERRCONNECT_LOGON_TYPE_NOT_GRANTED", "auth_failed"],
  ["ERRINFO_LOGON_TIMEOUT", "unreachable"],
  ["ERRINFO_SERVER_WINLOGON_CRASH", "unreachable"],
])("%s before the desktop shows is %s", (name, code) => {
  expect(failureOf(logOf(name), endpoint).code).toBe(code);
});
