import type { Readable } from "node:stream";
import { abortable, within } from "../async/abort.ts";
import { Changes } from "../async/changes.ts";
import { Slots } from "../async/slots.ts";
import { RdpError, sessionDisconnected } from "../protocol/errors.ts";
import type { LocalRoot } from "../protocol/limits.ts";
import { checkEnds, type Request, type Upload } from "./attempt.ts";
import { isWithin } from "./confine.ts";
import { findSource, remoteSide } from "./ends.ts";
import type { FileRoot } from "./file-root.ts";
import { Records, type TransferRecord } from "./records.ts";
import { streamFile } from "./streams.ts";
import { type Surroundings, Transfer } from "./transfer.ts";

export interface TransfersOptions {
  /** With the root's path, it says which abandoned transfers are this session's to see. */
  hostName: string;
  sessionId: string;
  dataFolder: string;
  newId(): string;
}

export interface Wish {
  /** In the file root. */
  path: string;
  overwrite: boolean;
  /** The permissions that new files do not get. */
  umask: number;
  localRoot?: LocalRoot;
}

/** A caller that is pinned to a session finds nothing that another one left behind. */
interface Reach {
  session?: string;
}

const MAX_RUNNING = 4;
const MAX_ACTIVE = 1000;
export const MAX_REMEMBERED = 2000;
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;
const CLOSING_MS = 5000;

/** A session's uploads and downloads. Each is checked before its start resolves, and then goes on by itself. */
export class Transfers {
  /** Fires when one of `own` is added or changes. */
  readonly changes = new Changes();
  readonly #options: TransfersOptions;
  readonly #around: Surroundings;
  readonly #own = new Map<string, Transfer>();
  readonly #closing = new AbortController();
  #sweeping: Promise<void> | undefined;

  constructor(root: FileRoot, options: TransfersOptions) {
    this.#options = options;
    this.#around = { root, records: new Records(options.dataFolder), turns: new Slots(MAX_RUNNING) };
  }

  get own(): TransferRecord[] {
    return [...this.#own.values()].map(({ record }) => record);
  }

  get active(): Transfer[] {
    return [...this.#own.values()].filter(({ isActive }) => isActive);
  }

  /** Those under way, and those that have failed without any wait having said so. */
  get outstanding(): Transfer[] {
    return [...this.#own.values()].filter(
      ({ isActive, isReported, record }) => isActive || (record.state === "failed" && !isReported),
    );
  }

  /** Refuses a folder of the root that holds a partial copy, which nothing would find again after a move. */
  checkMovable(folder: string): void {
    for (const { record } of this.#own.values()) {
      if (
        record.direction !== "upload" ||
        record.partialFolder === null ||
        !isWithin(folder, record.partialFolder)
      )
        continue;
      throw new RdpError(
        "busy",
        `The transfer ${record.id} into ${folder} is unfinished.`,
        "Wait for it, resume it or cancel it first.",
      );
    }
  }

  /** `local` is an absolute path, or a stream. A stream cannot be resumed. */
  upload(local: string | Upload, { path, ...wish }: Wish, signal: AbortSignal): Promise<Transfer> {
    const [localPath, upload] = typeof local === "string" ? [local, undefined] : [null, local];
    return this.#start({ direction: "upload", localPath, remotePath: path, ...wish }, upload, signal);
  }

  download(localPath: string, { path, ...wish }: Wish, signal: AbortSignal): Promise<Transfer> {
    return this.#start({ direction: "download", localPath, remotePath: path, ...wish }, undefined, signal);
  }

  /** A file of the root as a stream, which fails before its last byte if the file changes. */
  async read(path: string, signal: AbortSignal): Promise<{ size: number; body: Readable }> {
    const side = await remoteSide(this.#around.root, signal);
    const item = await abortable(findSource(side, path), signal);
    if (item.stat.type !== "file") throw new RdpError("usage", `${item.path} is a folder.`, "Name a file.");
    item.stamp = await abortable(side.files.stamp(item.path), signal);
    return { size: item.stat.size, body: streamFile(side.files, item, signal) };
  }

  /** Those that an earlier session on this host and root left behind, then this session's own. */
  async list(signal: AbortSignal, reach?: Reach): Promise<TransferRecord[]> {
    const all = [...this.#inherited(reach).map(({ transfer }) => transfer), ...this.#own.values()];
    await Promise.all(all.map((transfer) => transfer.learnOutcome(signal)));
    return all.map(({ record }) => record);
  }

  async status(id: string, signal: AbortSignal, reach?: Reach): Promise<TransferRecord> {
    const { transfer } = this.#find(id, reach);
    await transfer.learnOutcome(signal);
    return transfer.record;
  }

  /** A transfer to wait for, cancel or resume. One that was left behind becomes this session's. */
  take(id: string, reach?: Reach): Transfer {
    const { transfer, claim } = this.#find(id, reach);
    if (claim && !claim())
      throw new RdpError("busy", `Another session has just taken over ${id}.`, "Use that one.");
    return claim ? this.#keep(transfer) : transfer;
  }

  /** Starts removing what earlier sessions left and nobody will resume, wherever this one can reach it. */
  sweep(): void {
    this.#sweeping = this.#sweep();
  }

  /** Cancels what is unfinished. A partial that is out of reach is left to a later session, with its record. */
  async close(): Promise<void> {
    const { signal } = new AbortController();
    this.#closing.abort(sessionDisconnected());
    const own = [...this.#own.values()];
    this.#own.clear();
    const leaving = own.map(async (transfer) => {
      if (transfer.isActive || transfer.record.partialFolder !== null) await transfer.cancel(signal);
      this.#around.records.release(transfer.record);
    });
    await within(CLOSING_MS, Promise.all([...leaving, this.#sweeping]));
  }

  async #start(request: Request, upload: Upload | undefined, signal: AbortSignal): Promise<Transfer> {
    const { root } = this.#around;
    const ends = await abortable(checkEnds(root, request, upload, signal), signal);
    this.#closing.signal.throwIfAborted();
    if (this.active.length >= MAX_ACTIVE) {
      throw new RdpError(
        "limit_exceeded",
        `This session already has ${MAX_ACTIVE} unfinished transfers.`,
        "Wait for some, or transfer their folder as one.",
      );
    }
    const { source, target } = ends;
    const isFile = source.stat.type === "file";
    const record: TransferRecord = {
      ...request,
      version: 1,
      id: this.#options.newId(),
      session: this.#options.sessionId,
      host: this.#options.hostName,
      root: root.path,
      remotePath: request.direction === "upload" ? target.path : source.path,
      state: "queued",
      error: null,
      partialFolder: null,
      isPlacing: false,
      sourcePrint: null,
      targetPrint: null,
      bytesDone: 0,
      bytesTotal: isFile ? source.stat.size : 0,
      bytesReused: 0,
      filesDone: 0,
      filesTotal: Number(isFile),
      skipped: [],
      skippedTotal: 0,
      savedAt: Date.now(),
    };
    const transfer = new Transfer(record, this.#around);
    transfer.begin(ends, upload);
    return this.#keep(transfer);
  }

  #keep(transfer: Transfer): Transfer {
    transfer.record.session = this.#options.sessionId;
    this.#own.set(transfer.record.id, transfer);
    transfer.changes.listen(() => this.changes.notify());
    this.changes.notify();
    for (const { isActive, record } of this.#own.values()) {
      if (this.#own.size <= MAX_REMEMBERED) break;
      if (isActive || record.partialFolder !== null) continue;
      this.#own.delete(record.id);
      this.#around.records.release(record);
    }
    return transfer;
  }

  #find(id: string, reach: Reach | undefined): { transfer: Transfer; claim?(): boolean } {
    const own = this.#own.get(id);
    const found = own
      ? { transfer: own }
      : this.#inherited(reach).find(({ transfer }) => transfer.record.id === id);
    if (found) return found;
    throw new RdpError(
      "not_found",
      `This session has no transfer ${JSON.stringify(id)}.`,
      "`rdp-cli files status` lists those that it has.",
    );
  }

  #inherited(reach: Reach | undefined): { transfer: Transfer; claim(): boolean }[] {
    const { records, root } = this.#around;
    return records
      .abandoned()
      .filter(({ record }) => record.host === this.#options.hostName && record.root === root.path)
      .filter(({ record }) => reach?.session === undefined || record.session === reach.session)
      .map(({ record, claim }) => {
        const transfer = new Transfer(record, this.#around);
        if (transfer.isActive) Object.assign(record, { state: "failed", error: BROKER_ENDED });
        return { transfer, claim };
      });
  }

  async #sweep(): Promise<void> {
    const { records } = this.#around;
    for (const { record, claim } of records.abandoned()) {
      const isOver =
        Date.now() - record.savedAt > KEPT_MS || (record.state === "cancelled" && record.partialFolder);
      const isInReach =
        record.host === this.#options.hostName || record.direction === "download" || !record.partialFolder;
      if (!isOver || !isInReach || !claim()) continue;
      await new Transfer(record, this.#around).cancel(new AbortController().signal);
      records.release(record);
    }
  }
}

const BROKER_ENDED: TransferRecord["error"] = {
  code: "disconnected",
  message: "The broker ended during the transfer.",
  hint: "`rdp-cli files resume` goes on with it, and `files cancel` gives it up.",
  details: {},
};
