import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { Wire } from "./wire.ts";

const COLLECT_BYTES = 3 * 1024 * 1024;

let collect: ((options: { type: "minor" }) => void) | undefined;

/**
 * Makes a connection cheap at hundreds of megabytes a second. Returns what to call before sending on it.
 *
 * ssh2 gives each packet of 32 KiB a system call and a new buffer. So the packets of one tick go out in one
 * call, and the buffers are collected while young: left to itself, V8 answers their number with some twenty
 * full collections for each 256 MiB, which take as long as the transfer.
 */
export function tuneForBulk({ ends: { input, output } }: Wire): () => void {
  let collectedAt = 0;
  const gather = (): void => {
    if (output.writableCorked) return;
    output.cork();
    process.nextTick(() => {
      output.uncork();
      const carried = input.bytesRead + output.bytesWritten;
      if (carried - collectedAt < COLLECT_BYTES) return;
      collectedAt = carried;
      if (!collect) setFlagsFromString("--expose-gc");
      collect ??= runInNewContext("gc");
      collect?.({ type: "minor" });
    });
  };
  // What has waited for the channel's window is sent when the server's answer comes.
  input.prependListener("data", gather);
  return gather;
}
