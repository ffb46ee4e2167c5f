import { RdpError } from "../protocol/errors.ts";
import { MAX_TEXT_BYTES } from "../protocol/messages.ts";

export async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_TEXT_BYTES) {
      throw new RdpError(
        "limit_exceeded",
        `Standard input is over ${MAX_TEXT_BYTES} bytes.`,
        "Send it in parts.",
      );
    }
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new RdpError("usage", "Standard input is not UTF-8.", "Convert it first, for example with iconv.");
  }
}
