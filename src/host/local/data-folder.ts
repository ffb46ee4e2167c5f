import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, RdpError, writeFailureCode } from "../../protocol/errors.ts";
import { renamePatientlySync } from "./rename.ts";

/** `what` is such as "the session's record", and `afterwards` what it takes for another folder to count. */
export function unkept(what: string, error: unknown, afterwards = ""): RdpError {
  return new RdpError(
    writeFailureCode(error),
    `Cannot keep ${what}: ${messageOf(error)}.`,
    `Make room, or set RDPCLI_DATA_DIR to a folder that you can write to${afterwards && ` and ${afterwards}`}.`,
  );
}

/** Runs work that writes to the data folder. */
export function keeping<T>(what: string, work: () => T, afterwards?: string): T {
  try {
    return work();
  } catch (error) {
    throw unkept(what, error, afterwards);
  }
}

/** Leaves a private file with its old text or its new one, whenever the broker dies. With `flush`, also if power is lost. */
export function replaceRecord(path: string, text: string, { flush }: { flush: boolean }): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(`${path}.new`, text, { mode: 0o600, flush });
  renamePatientlySync(`${path}.new`, path);
}
