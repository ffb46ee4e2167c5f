import { createHash } from "node:crypto";
import { PassThrough, type Readable } from "node:stream";
import { abortable } from "../async/abort.ts";
import { Queue } from "../async/queue.ts";
import { type FileSystem, fill, withFile } from "../host/file-system.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import { Pace } from "./pace.ts";
import { pump } from "./pump.ts";
import { confirmUnchanged, type Item, sourceChanged } from "./source.ts";
import type { Staging } from "./stage.ts";

/** How long a file on the host must have rested for its copy to count. */
export const APP_REST_MS = 300;

/** Builds a partial from a stream, which must have just `size` bytes. */
export function stageStream(
  body: AsyncIterable<Uint8Array>,
  size: number,
  { to, partial, onBytes, onFile }: Staging,
  signal: AbortSignal,
): Promise<void> {
  const broken = (how: string): RdpError =>
    new RdpError("not_delivered", `The data to upload ${how}.`, "Upload it again.");
  const chunks = body[Symbol.asyncIterator]();
  const reads = new Queue();
  let unread: Uint8Array = new Uint8Array();
  const readSome = async (rest: Buffer): Promise<number> => {
    while (unread.length === 0) {
      const next = chunks.next().catch((error) => Promise.reject(broken(`broke off: ${messageOf(error)}`)));
      const { done, value } = await abortable(next, signal);
      if (done) return 0;
      unread = value;
    }
    const taken = unread.subarray(0, rest.length);
    rest.set(taken);
    unread = unread.subarray(taken.length);
    return taken.length;
  };
  const source = { read: (buffer: Buffer) => reads.run(() => fill(buffer, readSome)) };
  return withFile(to.open(partial, "create"), async (sink) => {
    const pace = new Pace(() => to.roundTripMs);
    if (!(await pump({ source, sink, from: 0, size, pace, onBytes }, signal)))
      throw broken(`is not of ${size} bytes`);
    await sink.flush();
    onFile();
  });
}

/** A file's bytes. The last of them are held back until the file is known not to have changed meanwhile. */
export function streamFile(files: FileSystem, item: Item, signal: AbortSignal): Readable {
  const body = new PassThrough();
  const leaving = new AbortController();
  body.once("close", () => leaving.abort());
  const stop = AbortSignal.any([signal, leaving.signal]);
  const { size } = item.stat;
  const hash = createHash("sha256");
  let last: Buffer | undefined;
  const write = async (lent: Buffer, position: number): Promise<void> => {
    const piece = Buffer.from(lent);
    if (!item.stamp) hash.update(piece);
    if (position + piece.length === size) last = piece;
    else await abortable(new Promise((taken) => body.write(piece, taken)), stop);
  };
  withFile(files.open(item.path, "read"), async (source) => {
    const pace = new Pace(() => files.roundTripMs);
    if (!(await pump({ source, sink: { write }, from: 0, size, pace }, stop)))
      throw sourceChanged(item.path, files.name);
  })
    .then(() =>
      confirmUnchanged(files, item, { restMs: APP_REST_MS, digestOfCopy: () => hash.digest("hex") }, stop),
    )
    .then(
      () => body.end(last),
      (error) => body.destroy(error),
    );
  return body;
}
