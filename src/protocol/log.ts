import { fstatSync, ftruncateSync, writeSync } from "node:fs";
import { systemCode } from "./errors.ts";

const STDERR = 2;
const MAX_LOG_BYTES = 1024 * 1024;

/**
 * Notes a fault in broker.log, which is the broker's standard error. Only its kind and its stack go there,
 * since a message may quote typed text, a token or a secret. A full log starts afresh.
 */
export function logFault(place: string, fault: unknown): void {
  const { name, message, stack = "" } = fault instanceof Error ? fault : { name: typeof fault, message: "" };
  const frames = stack.replace(message, "").match(/^ +at .*\n?/gm) ?? [];
  const entry = `${new Date().toISOString()} ${place}: ${name} ${systemCode(fault) ?? ""}\n${frames.join("")}\n`;
  try {
    if (fstatSync(STDERR).size + entry.length > MAX_LOG_BYTES) ftruncateSync(STDERR);
    writeSync(STDERR, entry);
  } catch {
    // On a full disk there is nowhere left to say it.
  }
}
