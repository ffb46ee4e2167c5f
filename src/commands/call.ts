import type { AgentLimits } from "../protocol/limits.ts";
import type { Caller, Progress, Question } from "../protocol/messages.ts";
import type { Run } from "../session/admission.ts";
import type { SessionRegistry } from "../session/registry.ts";
import type { Command } from "./define.ts";

export interface Broker {
  readonly version: string;
  /** The private folder of its socket. */
  readonly runtimeFolder: string;
  readonly sessions: SessionRegistry;
  /** The table, by tool name. */
  readonly commands: ReadonlyMap<string, Command>;
  /** Takes no more clients, cancels the other calls, and exits once this one has its reply. */
  stop(except: Call): Promise<void>;
}

/** One request, as its handler sees it. */
export interface Call {
  readonly broker: Broker;
  readonly caller: Caller;
  /** Only for an agent that comes through MCP. */
  readonly limits?: AgentLimits;
  /** Only for a step of a batch or a flow. */
  readonly run?: Run;
  /** Carries the time-out, and the cancellation when a client asks for it or goes away. */
  readonly signal: AbortSignal;
  /** Starts the time-out. */
  limit(ms: number): void;
  /** For a wait on a person, who may take their time. The time-out starts anew after it. */
  untimed<T>(job: () => Promise<T>): Promise<T>;
  progress(progress: Progress): void;
  emit(event: Record<string, unknown>): void;
  /** Resolves to null if the client has nobody to ask. */
  ask(question: Question): Promise<string | null>;
  /** Sends bytes along with the reply. */
  attach(bytes: Buffer): void;
}
