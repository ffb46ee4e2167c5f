import { connect, type Socket } from "node:net";
import { describeCaller } from "./caller.ts";
import { RdpError, type Reply } from "./errors.ts";
import { FrameReader, writeFrame } from "./frames.ts";
import type { AgentLimits } from "./limits.ts";
import {
  type Arguments,
  type BrokerMessage,
  type ClientMessage,
  type Hello,
  PROTOCOL_VERSION,
  type Progress,
  type Question,
} from "./messages.ts";
import { logPath, openRuntimeFolder, socketPath } from "./runtime-folder.ts";
import { SECRET_PREFIX } from "./secrets.ts";
import { startBroker } from "./start-broker.ts";

export interface ClientOptions {
  /** The client's own build. A broker of another build makes way for it, unless it has work. */
  build: string;
  /** The program to start when no broker answers. */
  brokerScript: string;
  runtimeFolder?: string;
}

export interface CallOptions {
  signal?: AbortSignal;
  limits?: AgentLimits;
  /** Where `type --secret` finds its variables, if not in the environment. */
  secrets?: Record<string, string | undefined>;
  onProgress?(progress: Progress): void;
  onEvent?(event: Record<string, unknown>): void;
  onPrompt?(question: Question): Promise<string | null>;
}

export interface Answer {
  reply: Reply;
  attachment: Buffer;
}

interface OpenCall extends CallOptions {
  resolve(answer: Answer): void;
  reject(error: RdpError): void;
}

/** A broker that is leaving hangs up before its hello, and the next try starts its successor. */
const START_ATTEMPTS = 4;

/** One connection to the broker, which carries any number of calls at once. */
export class BrokerClient {
  readonly #socket: Socket;
  readonly #folder: string;
  readonly #calls = new Map<number, OpenCall>();
  readonly #greeting: Promise<Hello | undefined>;
  #lastId = 0;

  static async connect({ build, brokerScript, runtimeFolder }: ClientOptions): Promise<BrokerClient> {
    const folder = openRuntimeFolder(runtimeFolder);
    for (let attempt = 0; attempt <= START_ATTEMPTS; attempt++) {
      if (attempt > 0) await startBroker(brokerScript, folder);
      const client = new BrokerClient(folder, build);
      const hello = await client.#greeting;
      if (hello?.protocol === PROTOCOL_VERSION) return client;
      client.close();
      if (hello) {
        throw new RdpError(
          "busy",
          `A broker of another rdp-cli release (process ${hello.pid}) still holds sessions.`,
          "Disconnect them with that release, or set RDPCLI_RUNTIME_DIR to run a second broker.",
        );
      }
    }
    throw new RdpError("internal", "The broker does not answer.", `See ${logPath(folder)}.`);
  }

  private constructor(folder: string, build: string) {
    this.#folder = folder;
    this.#socket = connect(socketPath(folder));
    this.#greeting = new Promise((greeted) => {
      const reader = new FrameReader<BrokerMessage>();
      this.#socket.on("data", (chunk) => {
        for (const { message, attachment } of reader.read(chunk)) {
          if (message.type === "hello") greeted(message);
          else this.#receive(message, attachment);
        }
      });
      this.#socket.on("error", () => {});
      this.#socket.on("close", () => {
        greeted(undefined);
        for (const call of this.#calls.values()) call.reject(this.#gone());
      });
    });
    this.#send({ type: "hello", protocol: PROTOCOL_VERSION, build, pid: process.pid });
  }

  /** Runs a command, given by its tool name. A cancelled call still gets its reply, which says how far it came. */
  call(command: string, args: Arguments, options: CallOptions = {}): Promise<Answer> {
    const id = ++this.#lastId;
    const cancel = (): void => this.#send({ type: "cancel", id });
    return new Promise<Answer>((resolve, reject) => {
      options.signal?.throwIfAborted();
      if (this.#socket.destroyed) throw this.#gone();
      this.#calls.set(id, { ...options, resolve, reject });
      this.#send({ type: "request", id, command, args, caller: describeCaller(), limits: options.limits });
      options.signal?.addEventListener("abort", cancel);
    }).finally(() => {
      this.#calls.delete(id);
      options.signal?.removeEventListener("abort", cancel);
    });
  }

  /** Cancels the calls that are still open. */
  close(): void {
    this.#socket.destroy();
  }

  #send(message: ClientMessage): void {
    writeFrame(this.#socket, message);
  }

  #receive(message: Exclude<BrokerMessage, Hello>, attachment: Buffer): void {
    const call = this.#calls.get(message.id);
    if (message.type === "reply") call?.resolve({ reply: message.reply, attachment });
    else if (message.type === "progress") call?.onProgress?.(message.progress);
    else if (message.type === "event") call?.onEvent?.(message.event);
    else {
      const answer = (text: string | null): void =>
        this.#send({ type: "answer", id: message.id, answer: text });
      const { variable, wantsEnvironment } = message.question;
      if (wantsEnvironment)
        answer(
          JSON.stringify(process.env, (name, value) => (name.startsWith(SECRET_PREFIX) ? undefined : value)),
        );
      else if (variable?.startsWith(SECRET_PREFIX)) answer((call?.secrets ?? process.env)[variable] ?? null);
      else (call?.onPrompt?.(message.question) ?? Promise.resolve(null)).then(answer, () => answer(null));
    }
  }

  #gone(): RdpError {
    return new RdpError(
      "disconnected",
      "The broker went away before it replied.",
      `Run \`rdp-cli sessions\` to see what is left; ${logPath(this.#folder)} may have the cause.`,
    );
  }
}
