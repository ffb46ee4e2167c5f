import type { OpenFile } from "../host/file-system.ts";
import type { Pace } from "./pace.ts";

export interface Flow {
  source: Pick<OpenFile, "read">;
  sink: Pick<OpenFile, "write">;
  from: number;
  size: number;
  pace: Pace;
  onBytes?(bytes: number): void;
}

/** Copies bytes with many pieces in flight, written in order. Resolves to whether the source had just `size`. */
export async function pump(
  { source, sink, from, size, pace, onBytes }: Flow,
  signal: AbortSignal,
): Promise<boolean> {
  const inFlight = new Set<Promise<unknown>>();
  const failures: unknown[] = [];
  let isExact = true;
  let turn: Promise<unknown> = Promise.resolve();
  const track = (work: Promise<unknown>): void => {
    const tracked = work.catch((error) => failures.push(error)).finally(() => inFlight.delete(tracked));
    inFlight.add(tracked);
  };
  const carry = async (buffer: Buffer, position: number): Promise<void> => {
    let writing: Promise<void> | undefined;
    const sent = Promise.all([source.read(buffer, position), turn]).then(([bytes]) => {
      isExact &&= bytes === buffer.length;
      if (isExact) writing = sink.write(buffer, position).then(() => onBytes?.(bytes));
    });
    turn = sent;
    await sent;
    await writing;
  };

  try {
    for (let position = from; position < size && isExact && failures.length === 0; ) {
      const { buffer, finish } = await pace.admit(size - position, signal);
      track(carry(buffer, position).finally(finish));
      position += buffer.length;
    }
    if (failures.length === 0)
      track(source.read(Buffer.alloc(1), size).then((more) => (isExact &&= more === 0)));
  } finally {
    await Promise.all(inFlight);
  }
  if (failures.length > 0) throw failures[0];
  return isExact;
}
