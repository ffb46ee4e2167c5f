import { fstatSync, writeSync } from "node:fs";
import { type Reply, systemCode } from "../protocol/errors.ts";

let isStreaming = false;

/** Prints one of many lines, and ends the program once nobody reads them. */
export function printLine(data: object): void {
  if (!isStreaming) process.stdout.on("error", () => process.exit(0));
  isStreaming = true;
  process.stdout.write(`${JSON.stringify(data)}\n`);
}

/** Prints and exits. Setting up `process.stdout` takes longer than most calls, so it is the slow path. */
export function finish(text: string, status: number): void {
  if (isStreaming) return void process.stdout.write(text, () => process.exit(status));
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
  const terminal = fstatSync(1).isCharacterDevice();
  return `${JSON.stringify(reply, null, terminal ? 2 : 0)}\n`;
}
