import { hash } from "node:crypto";
import type { RdpError } from "../../protocol/errors.ts";
import type { Arguments } from "../../protocol/messages.ts";
import type { Flow, Handler, Vocabulary } from "../format/flow.ts";
import type { Journal } from "../store/journal.ts";

export interface Dialog {
  title: string;
  text: string;
}

/** What a step tells the stage, besides its command. */
export interface Attempt {
  /** For a step with no `timeout_ms`. */
  timeoutMs: number | undefined;
  /** How many more tries it gets while nothing has been sent. */
  retry?: number;
  /** Whether to send it twice does no more than to send it once. */
  isRepeatable?: boolean;
  /** Called before anything is sent. If it throws, nothing is. */
  onSending(): void;
  hasHandlers: boolean;
  handlerFor(dialog: Dialog): (() => Promise<void>) | undefined;
}

/** Where a flow is played: the desktop's side of a run. Its failures say in `details.dispatched` what was sent. */
export interface Stage {
  /** Differs once the app has been started anew. */
  readonly app: string;
  /** The ids of those that are open. */
  readonly dialogs: number[];
  readonly host: string;
  /** Whether the app has ended, or is out of reach. */
  readonly isGone: boolean;
  /** Waits for the command's target, and through takeovers. */
  perform(name: string, args: Arguments, attempt: Attempt): Promise<Arguments>;
  /** Fails if a dialog has come that nothing expects. */
  checkClear(attempt: Attempt): Promise<void>;
  /** Stores the screen, if that is allowed, and gives the file's name. */
  picture(): Promise<string | undefined>;
  /** Where a local path that the flow gives is, if the caller may read it. */
  locate(path: string): Promise<string>;
  withoutSecrets<T>(data: T): T;
}

export interface Terms {
  id: string;
  vocabulary: Vocabulary;
  journal: Journal;
  stage: Stage;
  signal: AbortSignal;
  dataFolder: string;
  ledgerLabel?: string;
  /** What the caller says of the step that may or may not have been sent when the run stopped. */
  decision?: "done" | "repeat";
}

/** A row that is being entered. */
export interface OpenRow {
  onSending(isCommit: boolean): void;
}

/** Where in a run some steps are. */
export interface Context {
  flow: Flow;
  /** The start of their addresses. */
  at: string;
  scope: Map<string, unknown>;
  timeoutMs: number | undefined;
  /** The innermost first, each with the place where it was declared. */
  handlers: { handler: Handler; flow: Flow; scope: Map<string, unknown> }[];
  rows: OpenRow[];
  /** A handler's steps are never taken from the journal, since its dialog is a new one each time. */
  isInHandler?: boolean;
}

/** A step did not work. Unlike any other error, this leaves `recover` something to do. */
export class StepFailure extends Error {
  readonly error: RdpError;
  readonly step: { at: string; do: string; file: string; line: number; dispatched: boolean | "unknown" };
  /** The flow says that the app has refused the row. */
  readonly isRejection: boolean;

  constructor(error: RdpError, step: StepFailure["step"], isRejection = false) {
    super(error.message);
    this.error = error;
    this.step = step;
    this.isRejection = isRejection;
  }
}

export function printOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value ?? null), "base64url").slice(0, 12);
}
