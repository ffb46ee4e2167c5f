import type { Reply } from "./errors.ts";
import type { AgentLimits } from "./limits.ts";

/** Goes up when a message changes in a way that the other side could misread. `hello` only ever gains fields. */
export const PROTOCOL_VERSION = 2;

export const DEFAULT_TIMEOUT_MS = 30_000;
export const MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000;

/** The most text that one command types, pastes or reads from the clipboard, in UTF-8. */
export const MAX_TEXT_BYTES = 8 * 1024 * 1024;

/** What the broker needs of the calling process, since its own folder and variables are someone else's. */
export interface Caller {
  cwd: string;
  umask: number;
  env: Record<string, string>;
}

export type Arguments = Record<string, unknown>;

/** Each side's first message. The broker runs no request before it has sent its own. */
export interface Hello {
  type: "hello";
  protocol: number;
  /** Tells one build of the code from another, even under one version. */
  build: string;
  pid: number;
  /** On a named pipe, the sender's key: see `BrokerAddress`. */
  key?: string;
}

export interface Question {
  text: string;
  secret: boolean;
  /** The answer is this variable of the client, and nobody is asked. */
  variable?: string;
  /** The answer is the client's variables as JSON, for the commands in its SSH configuration. */
  wantsEnvironment?: boolean;
}

export type ClientMessage =
  | Hello
  | { type: "request"; id: number; command: string; args: Arguments; caller: Caller; limits?: AgentLimits }
  | { type: "cancel"; id: number }
  /** `answer` is null where there is nobody to ask. */
  | { type: "answer"; id: number; answer: string | null };

export type BrokerMessage =
  | Hello
  | { type: "reply"; id: number; reply: Reply }
  | { type: "progress"; id: number; progress: Progress }
  | { type: "event"; id: number; event: Record<string, unknown> }
  | { type: "prompt"; id: number; question: Question };

export interface Progress {
  done: number;
  total: number;
  unit: "bytes" | "characters" | "steps";
}
