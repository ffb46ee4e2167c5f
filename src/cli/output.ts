import { fstatSync, writeSync } from "node:fs";
import { type Reply, systemCode } from "../protocol/errors.ts";
import { toAscii } from "./json.ts";

const IS_WINDOWS = process.platform === "win32";

let isStreaming = false;

/** Prints one of many lines, and ends the program once nobody reads them. */
export function printLine(data: object): void {
  if (!isStreaming) process.stdout.on("error", () => process.exit(0));
  isStreaming = true;
  process.stdout.write(lineOf(data, 0));
}

/** Prints and exits. Setting up `process.stdout` takes longer than most calls, so it is the slow path. */
export function finish(text: string, status: number): void {
  // A Windows console would read the bytes by its code page.
  if (isStreaming || (IS_WINDOWS && isTerminal()))
    return void process.stdout.write(text, () => process.exit(status));
  const bytes = Buffer.from(text);
  let written = 0;
  try {
    while (written < bytes.length) written += writeSync(1, bytes, written);
  } catch (error) {
    if (systemCode(error) === "EAGAIN") {
      process.stdout.write(bytes.subarray(written), () => process.exit(status));
      return;
    }
  }
  process.exit(status);
}

export function format(reply: Reply): string {
  return lineOf(reply, isTerminal() ? 2 : 0);
}

function lineOf(data: object, indent: number): string {
  const json = JSON.stringify(data, null, indent);
  // PowerShell reads a program's output by the console's code page too.
  return `${IS_WINDOWS && !isTerminal() ? toAscii(json) : json}\n`;
}

function isTerminal(): boolean {
  return fstatSync(1).isCharacterDevice();
}
