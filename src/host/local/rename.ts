import { renameSync } from "node:fs";
import { rename } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { systemCode } from "../../protocol/errors.ts";

/** Windows refuses a rename while another program has either file open, as virus scanners do with each new one. */
const PAUSES_MS = process.platform === "win32" ? [5, 20, 50, 100, 300, 500] : [];

function pauseAfter(error: unknown, attempt: number): number {
  const pause = PAUSES_MS[attempt];
  if (pause && ["EPERM", "EACCES", "EBUSY"].includes(systemCode(error) ?? "")) return pause;
  throw error;
}

export async function renamePatiently(from: string, to: string, attempt = 0): Promise<void> {
  await rename(from, to).catch(async (error) => {
    await setTimeout(pauseAfter(error, attempt));
    await renamePatiently(from, to, attempt + 1);
  });
}

export function renamePatientlySync(from: string, to: string, attempt = 0): void {
  try {
    renameSync(from, to);
  } catch (error) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseAfter(error, attempt));
    renamePatientlySync(from, to, attempt + 1);
  }
}
