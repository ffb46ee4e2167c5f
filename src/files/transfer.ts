import { abortable } from "../async/abort.ts";
import { Changes } from "../async/changes.ts";
import type { Slots } from "../async/slots.ts";
import type { FileSystem } from "../host/file-system.ts";
import { RdpError } from "../protocol/errors.ts";
import { logFault } from "../protocol/log.ts";
import type { Progress } from "../protocol/messages.ts";
import { attempt, checkEnds, type Ends, type Upload } from "./attempt.ts";
import { checkTargetUnchanged, localSide, printOf } from "./ends.ts";
import type { FileRoot } from "./file-root.ts";
import { partialPath } from "./partial.ts";
import type { Records, TransferRecord } from "./records.ts";
import { removeTree } from "./tree.ts";

export interface Surroundings {
  root: FileRoot;
  records: Records;
  /** Turns to run. */
  turns: Slots;
}

const PROGRESS_MS = 100;
const SAVE_MS = 1000;
const RECONNECT_MS = 20_000;
const CANCELLED = new RdpError(
  "not_delivered",
  "The transfer was cancelled.",
  "`files resume` starts it again.",
);

/** One upload or download, through its attempts. */
export class Transfer {
  readonly record: TransferRecord;
  /** Of its state and, ten times a second, of its progress. */
  readonly changes = new Changes();
  /** Whether a wait has told anyone how its latest attempt ended. */
  isReported = false;
  readonly #around: Surroundings;
  #stopping = new AbortController();
  /** The attempt or the removal of the partial that is under way. It never fails. */
  #work: Promise<void> = Promise.resolve();
  #notifiedAt = 0;
  #savedAt = 0;

  constructor(record: TransferRecord, around: Surroundings) {
    this.record = record;
    this.#around = around;
  }

  get isActive(): boolean {
    return this.record.state === "queued" || this.record.state === "running";
  }

  /** Goes on in the background. */
  begin(ends: Ends, upload?: Upload): void {
    this.#around.records.save({ ...this.record, state: "queued", error: null });
    Object.assign(
      this.record,
      { state: "queued", error: null },
      this.record.partialFolder === null && { bytesDone: 0 },
    );
    this.isReported = false;
    this.#stopping = new AbortController();
    this.#work = this.#run(ends, upload, this.#stopping.signal);
  }

  /** Resolves when it has completed, and fails as it does. A signal that fires leaves it running. */
  async wait(signal: AbortSignal, onProgress?: (progress: Progress) => void): Promise<void> {
    const { record } = this;
    const stop = this.changes.listen(() =>
      onProgress?.({ done: record.bytesDone, total: record.bytesTotal, unit: "bytes" }),
    );
    const failure = await this.changes
      .until(() => !this.isActive, signal)
      .then(
        () => (record.state === "cancelled" ? CANCELLED : record.error),
        ({ code, message }: RdpError) => ({
          code,
          message,
          hint: `The transfer goes on; \`rdp-cli files status --transfer-id ${record.id}\` shows it.`,
          // A guard that ends the wait has not refused the transfer.
          details: { dispatched: true },
        }),
      )
      .finally(stop);
    this.isReported = !this.isActive;
    if (!failure) return;
    const { code, message, hint, details } = failure;
    throw new RdpError(code, message, hint, { ...details, transfer_id: record.id, state: record.state });
  }

  /** Stops it and removes its partial. One that is already being given its name completes. */
  async cancel(signal: AbortSignal): Promise<void> {
    this.#stopping.abort(CANCELLED);
    this.#work = this.#work.then(async () => {
      await this.learnOutcome(signal);
      await this.#discard();
      // If it is still said to be placing, the host was out of reach and the outcome is unknown.
      const { state, isPlacing, partialFolder } = this.record;
      if (state !== "completed" && !(isPlacing && partialFolder)) this.#settle("cancelled");
    });
    await abortable(this.#work, signal);
  }

  /** Does nothing to one that is active or completed. */
  async resume(signal: AbortSignal, localRoot = this.record.localRoot): Promise<void> {
    const { record } = this;
    await this.learnOutcome(signal);
    if (this.isActive || record.state === "completed") return;
    if (record.localPath === null) {
      throw new RdpError("unsupported", "That upload came from a stream, which is gone.", "Upload it again.");
    }
    const work = this.#work;
    await abortable(work, signal);
    if (record.state === "cancelled") await abortable(this.#discard(), signal);
    const ends = await abortable(
      checkEnds(this.#around.root, { ...record, localRoot }, undefined, signal),
      signal,
    );
    const targetPrint = await abortable(printOf(ends.to.files, ends.target), signal);
    if (record.sourcePrint !== null)
      checkTargetUnchanged(ends.to.files, ends.target, record.targetPrint, targetPrint);
    // Another call may have resumed or cancelled it meanwhile.
    if (this.#work !== work) return;
    record.localRoot = localRoot;
    this.begin(ends);
  }

  /** One that was cut off while being given its name has completed if its partial is gone. */
  async learnOutcome(signal: AbortSignal): Promise<void> {
    const { record } = this;
    if (record.state !== "failed" || !record.isPlacing || record.partialFolder === null) return;
    const partial = partialPath(record.partialFolder, record.id);
    const looking = this.#destination(signal).then((files) => files.stat(partial));
    if (await abortable(looking, signal).catch(() => "unknown")) return;
    Object.assign(record, { state: "completed", error: null, partialFolder: null });
  }

  async #run(checked: Ends, upload: Upload | undefined, signal: AbortSignal): Promise<void> {
    const { record } = this;
    const { root, records, turns } = this.#around;
    let giveBack: (() => void) | undefined;
    try {
      const mustWait = turns.isFull;
      giveBack = await turns.take(1, signal);
      record.state = "running";
      this.changes.notify();
      const ends = mustWait ? await checkEnds(root, record, upload, signal) : checked;
      const journal = { record, progressed: () => this.#progressed(), save: () => records.save(record) };
      await attempt(ends, upload, journal, signal);
      this.#settle("completed");
    } catch (cause) {
      const error = RdpError.from(cause);
      if (error.code === "internal") logFault("transfer", error.cause);
      const isCancelled = signal.aborted && !record.isPlacing;
      // After any other failure the partial is of no use, or fills the disk that the app has to save to.
      if (error.code !== "disconnected" || upload) await this.#discard();
      if (isCancelled) this.#settle("cancelled");
      else this.#settle("failed", error);
    } finally {
      giveBack?.();
    }
  }

  #progressed(): void {
    const now = performance.now();
    if (now - this.#notifiedAt < PROGRESS_MS) return;
    this.#notifiedAt = now;
    this.changes.notify();
    if (now - this.#savedAt >= SAVE_MS) this.#saveIfPossible();
  }

  #settle(state: TransferRecord["state"], error?: RdpError): void {
    this.record.state = state;
    this.record.error = error
      ? { code: error.code, message: error.message, hint: error.hint, details: error.details }
      : null;
    this.#saveIfPossible();
    this.changes.notify();
  }

  /** The record before this one already says where the partial is, which is what must not be lost. */
  #saveIfPossible(): void {
    this.#savedAt = performance.now();
    try {
      this.#around.records.save(this.record);
    } catch {}
  }

  /** If the partial is out of reach, the record goes on saying where it is. */
  async #discard(): Promise<void> {
    const { record } = this;
    if (record.partialFolder === null) return;
    const partial = partialPath(record.partialFolder, record.id);
    try {
      const files = await this.#destination(AbortSignal.timeout(RECONNECT_MS));
      const stat = await files.stat(partial);
      // From here on, a partial that is gone does not mean one that was put in place.
      record.isPlacing = false;
      this.#saveIfPossible();
      if (stat) await removeTree(files, partial, stat.type, files.closed);
      record.partialFolder = null;
    } catch {}
  }

  async #destination(signal: AbortSignal): Promise<FileSystem> {
    const { direction, umask } = this.record;
    return direction === "upload" ? this.#around.root.files(signal) : localSide(umask).files;
  }
}
