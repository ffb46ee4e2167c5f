import { createReadStream, statSync } from "node:fs";
import { RdpError } from "../protocol/errors.ts";
import { AUDIT_VERSION, type AuditPaths, type Entry, firstHead, readHead, sha256, unseal } from "./chain.ts";
import { storedImage } from "./images.ts";

export interface Flaw {
  problem: "edited" | "removed" | "reordered" | "cut_off" | "no_head" | "screenshot";
  /** From 1. */
  line: number;
  message: string;
}

export interface Verdict {
  entries: number;
  lastHash: string;
  /** Lines that a crash cut short. Nothing was sent for them. */
  tornLines: number;
  /** The first one. */
  flaw?: Flaw;
}

const MAX_LINE_BYTES = 16 * 1024 * 1024;

async function* linesOf(path: string, size: number): AsyncGenerator<{ bytes: Buffer; isEnded: boolean }> {
  let parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of size > 0
    ? (createReadStream(path, { end: size - 1 }) as AsyncIterable<Buffer>)
    : []) {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      yield { bytes: Buffer.concat([...parts, chunk.subarray(start, end)]), isEnded: true };
      [parts, length, start] = [[], 0, end + 1];
    }
    // No entry is so long, and its beginning is enough to find that.
    if (length < MAX_LINE_BYTES) parts.push(chunk.subarray(start));
    length += chunk.length - start;
  }
  if (length > 0) yield { bytes: Buffer.concat(parts), isEnded: false };
}

/** Reads a log to its end, flaws or not, and shows each entry to `visit`. */
export async function verifyLog(
  paths: AuditPaths,
  session: string,
  visit: (entry: Entry, hash: string, flaw: Flaw | undefined) => unknown = () => {},
): Promise<Verdict> {
  // Together, since the session may be writing.
  const [head, size] = [readHead(paths.head), statSync(paths.log, { throwIfNoEntry: false })?.size];
  if (!head && size === undefined)
    throw new RdpError(
      "not_found",
      `There is no audit log at ${paths.log}.`,
      "Check --session and RDPCLI_DATA_DIR.",
    );

  let { seq, hash } = firstHead(session);
  let [line, entries, tornLines] = [0, 0, 0];
  let flaw: Flaw | undefined;
  let unreadable: string | undefined;
  let isHeadFound = head?.seq === 0;
  const found = (problem: Flaw["problem"], message: string, at = line): void => {
    flaw ??= { problem, line: at, message };
  };
  let wanted: number | undefined;
  let changedImage: { action: unknown; line: number } | undefined;

  for await (const { bytes, isEnded } of linesOf(paths.log, size ?? 0)) {
    line++;
    const read = isEnded ? unseal(bytes, hash) : undefined;
    const isTornNote = read?.entry.type === "torn" && read.fits;
    if (unreadable && isTornNote && read.entry.sha256 === unreadable) tornLines++;
    else if (unreadable) found("edited", `Line ${line - 1} is not an entry.`, line - 1);
    unreadable = undefined;
    if (!isEnded && isHeadFound) tornLines++;
    if (!read) {
      if (isEnded) unreadable = sha256(bytes);
      continue;
    }
    const { entry } = read;
    if (line === 1 && Number(entry.version) > AUDIT_VERSION)
      throw new RdpError("unsupported", `${paths.log} was written by a later rdp-cli.`, "Upgrade rdp-cli.");
    if (flaw?.problem === "removed" && entry.seq === wanted)
      flaw = {
        ...flaw,
        problem: "reordered",
        message: `Entry ${wanted} is out of its place, line ${flaw.line}.`,
      };
    if (entry.seq > seq + 1 && !flaw) {
      wanted = seq + 1;
      found("removed", `Entry ${wanted} is missing at line ${line}.`);
    }
    if (entry.seq <= seq) found("reordered", `Entry ${entry.seq} is out of its place, at line ${line}.`);
    if (!read.fits) found("edited", `Line ${line} is not what was written.`);
    if (entry.seq === head?.seq && read.hash !== head.hash) found("edited", "The log has been written anew.");
    // A crash can come between an entry and its head, but not twice.
    if (head && entry.seq > head.seq + 1) found("edited", `Line ${line} was added after the log's end.`);
    if (entry.type === "image" && !changedImage && (await storedImage(paths, entry)) === "changed")
      changedImage = { action: entry.action, line };
    isHeadFound ||= entry.seq === head?.seq;
    [seq, hash] = [entry.seq, read.hash];
    entries++;
    await visit(entry, hash, flaw?.line === line ? flaw : undefined);
  }
  if (unreadable) found("edited", `Line ${line} is not an entry.`);
  if (!head) found("no_head", `${paths.head}, which says where the log ends, is missing or damaged.`);
  else if (!isHeadFound) found("cut_off", `The log ends with entry ${seq} of ${head.seq}.`);
  // Last, so that it hides no flaw of the log itself.
  if (changedImage)
    found(
      "screenshot",
      `The screenshot of entry ${changedImage.action} is not the one that was taken.`,
      changedImage.line,
    );
  return { entries, lastHash: hash, tornLines, flaw };
}
