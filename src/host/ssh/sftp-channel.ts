import { setMaxListeners } from "node:events";
import type { SFTPWrapper } from "ssh2";
import { abortable, bounded, onAbort } from "../../async/abort.ts";
import { messageOf, RdpError } from "../../protocol/errors.ts";
import { START_UP_HINT } from "../shell.ts";
import { tuneForBulk } from "./bulk-traffic.ts";
import type { Connection } from "./connection.ts";
import "./sftp-noise.ts";

type Done<T> = (error?: Error | null, result?: T) => void;

/** Longer than a dead link takes to be noticed, and shorter than a command's default time-out. */
const START_SECONDS = 20;

/** The server's refusal of one request. */
export interface Refusal extends Error {
  code: number;
}

/** The parts of ssh2 that have no public interface. package.json pins the version for them. */
interface SftpInternals {
  _extensions: object;
  _maxWriteLen: number;
  /** Known only from a server that states its limits. */
  maxOpenHandles?: number;
}

/** An SFTP channel whose requests are promises, and all fail as soon as it is lost. */
export class SftpChannel {
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;
  readonly #sftp: SFTPWrapper;
  readonly #machine: string;
  readonly #beforeSending: () => void;
  readonly #inFlight = new Set<(error: unknown) => void>();
  roundTripMs = Number.POSITIVE_INFINITY;

  static async open(connection: Connection, machine: string, signal: AbortSignal): Promise<SftpChannel> {
    const opening = new Promise<SFTPWrapper>((resolve, reject) => {
      connection.client.sftp((error, sftp) => (error ? reject(error) : resolve(sftp)));
    }).catch((error) => {
      if (/Not connected|No response/.test(messageOf(error))) throw lost(machine, messageOf(error));
      if (/Channel open failure/.test(messageOf(error))) {
        throw new RdpError(
          "unsupported",
          `${machine} has no room for an SFTP channel (MaxSessions).`,
          "Raise MaxSessions in the host's sshd_config.",
        );
      }
      throw new RdpError(
        "unsupported",
        `${machine} has no working SFTP subsystem (${messageOf(error)}).`,
        "Put `Subsystem sftp internal-sftp` in the host's sshd_config.",
      );
    });
    const sftp = await bounded(START_SECONDS * 1000, signal, (inTime) =>
      abortable(opening, inTime, (late) => late.end()),
    );
    if (sftp) return new SftpChannel(connection, sftp, machine);
    throw new RdpError(
      "unsupported",
      `The SFTP server on ${machine} did not answer within ${START_SECONDS} s.`,
      START_UP_HINT,
    );
  }

  private constructor(connection: Connection, sftp: SFTPWrapper, machine: string) {
    this.#sftp = sftp;
    setMaxListeners(0, this.closed);
    this.#machine = machine;
    this.#beforeSending = tuneForBulk(connection.wire);
    const fail = (error: unknown): void => this.close(messageOf(error));
    const hungUp = (): void => this.close("closed by the other side");
    const stop = onAbort(connection.closed, () => fail(connection.closed.reason));
    sftp.on("error", fail).on("end", hungUp).on("close", hungUp);
    onAbort(this.closed, () => {
      for (const reject of this.#inFlight) reject(this.closed.reason);
      stop();
      sftp.end();
    });
  }

  offers(extension: string): boolean {
    return `${extension}@openssh.com` in this.#internals._extensions;
  }

  /** The most that the server takes in one request. */
  get maxWriteBytes(): number {
    return this.#internals._maxWriteLen;
  }

  /** How many files and folders the server can have open. */
  get maxHandles(): number {
    return this.#internals.maxOpenHandles ?? Number.POSITIVE_INFINITY;
  }

  get #internals(): SftpInternals {
    return this.#sftp as unknown as SftpInternals;
  }

  /** Requests reach the server in the order of the calls. */
  request<T = void>(
    send: (sftp: SFTPWrapper, done: Done<T>) => void,
    refused: (refusal: Refusal) => T | Promise<T>,
  ): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.closed.throwIfAborted();
      const sentAt = performance.now();
      this.#inFlight.add(reject);
      this.#beforeSending();
      send(this.#sftp, (error, result) => {
        // Only what the server itself has said carries a status.
        if (error && typeof (error as Refusal).code !== "number") return this.close(error.message);
        this.#inFlight.delete(reject);
        this.roundTripMs = Math.min(this.roundTripMs, performance.now() - sentAt);
        resolve(error ? Promise.resolve(error as Refusal).then(refused) : (result as T));
      });
    });
  }

  close(cause: string): void {
    this.#closing.abort(lost(this.#machine, cause));
  }
}

function lost(machine: string, cause: string): RdpError {
  return new RdpError(
    "disconnected",
    `The link for files to ${machine} was lost (${cause}).`,
    "Try again; `rdp-cli files resume` goes on with a transfer.",
  );
}
