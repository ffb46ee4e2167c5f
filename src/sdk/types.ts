import type { Effect } from "../protocol/manifest.ts";
import type { Progress, Question } from "../protocol/messages.ts";
import type {
  ClientCommands,
  ConnectArgs,
  EventsArgs,
  ObservationCommands,
  ScreenshotReply,
  SessionCommands,
  SessionEvent,
} from "./commands.generated.ts";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface CallOptions {
  /** Cancels the call, which then throws a `timeout` that says how far it came. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Answers SSH's questions, such as for a password. Null, or no handler, leaves one unanswered. */
  onPrompt?(question: Question): Promise<string | null>;
}

export interface ClientOptions {
  /** In place of `process.env`, for `RDPCLI_RUNTIME_DIR`, `RDPCLI_SECRET_*`, `SSH_AUTH_SOCK` and the like. */
  env?: Record<string, string | undefined>;
}

/** One look at the screen. It is good for one input, which is a method of it. */
export interface Observation extends ObservationCommands {
  /** Its token, for `since` and for the other interfaces. */
  readonly observation: string;
}

export interface Screenshot
  extends Observation,
    Pick<ScreenshotReply, "path" | "format" | "width" | "height" | "region" | "scale"> {
  /** The bytes of a PNG or JPEG file. */
  readonly image: Buffer;
}

/** Leaving the scope of `await using` disconnects, without force, a session that `connect` opened. */
export interface Session extends SessionCommands, AsyncDisposable {
  readonly id: string;
  /** How things stand, and then each change, until the session is disconnected. */
  events(
    args?: EventsArgs,
    options?: Pick<CallOptions, "signal">,
  ): AsyncGenerator<SessionEvent, void, undefined>;
}

export interface Client extends ClientCommands {
  connect(args: ConnectArgs, options?: CallOptions): Promise<Session>;
  /** A session that is open already, whoever opened it: by default `RDPCLI_SESSION`. */
  attach(id?: string, options?: CallOptions): Promise<Session>;
}

/** @internal */
export interface TableEntry {
  name: string;
  effect: Effect;
  method: string;
  owners: ("Client" | "Session" | "Observation")[];
  flags: string[];
}
