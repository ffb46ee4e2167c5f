import { connect, type Socket } from "node:net";
import { type BrokerAddress, brokerAddress } from "./broker-address.ts";
import { describeCaller, type Environment } from "./caller.ts";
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
import { logPath, openRuntimeFolder } from "./runtime-folder.ts";
import { SECRET_PREFIX } from "./secrets.ts";
import { startBroker } from "./start-broker.ts";

export interface ClientOptions {
  /** The client's own build. A broker of another build makes way for it, unless it has work. */
  build: string;
  /** The program to start when no broker answers. */
  brokerScript: string;
  /** In place of the variables of this process. */
  env?: Environment;
}

export interface CallOptions {
  signal?: AbortSignal;
  limits?: AgentLimits;
  onProgress?(progress: Progress): void;
  onEvent?(event: Record<string, unknown>): void;
  onPrompt?(question: Question): Promise<string | null>;
  /** Told of each secret that the broker is given. */
  onSecret?(value: string): void;
}

export interface Answer {
  reply: Reply;
  attachment: Buffer;
}

interface OpenCall extends CallOptions {
  resolve(answer: Answer): void;
  reject(error: RdpError): void;
  /** Whether the request left this process. */
  isWritten: boolean;
}

/** The connection ended with a call open. */
export class BrokerGone extends RdpError {
  /** If not, the broker cannot have begun it. */
  readonly mayHaveRun: boolean;

  constructor(folder: string, mayHaveRun: boolean) {
    super(
      "disconnected",
      "The broker went away before it replied.",
      `See how far it came before you repeat it; ${logPath(folder)} may have the cause.`,
    );
    this.mayHaveRun = mayHaveRun;
  }
}

/** A broker that is leaving hangs up before its hello, and the next try starts its successor. */
const START_ATTEMPTS = 4;
const GREETING_MS = 20_000;

/** One connection to the broker, which carries any number of calls at once. */
export class BrokerClient {
  readonly #socket: Socket;
  readonly #folder: string;
  readonly #env: Environment;
  readonly #calls = new Map<number, OpenCall>();
  readonly #greeting: Promise<Hello | undefined>;
  #lastId = 0;

  static async connect({ build, brokerScript, env = process.env }: ClientOptions): Promise<BrokerClient> {
    const folder = openRuntimeFolder(env.RDPCLI_RUNTIME_DIR ?? "");
    for (let attempt = 0; attempt <= START_ATTEMPTS; attempt++) {
      if (attempt > 0) await startBroker(brokerScript, folder, env);
      const address = brokerAddress(folder);
      if (!address) continue;
      const client = new BrokerClient(folder, address, build, env);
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

  private constructor(folder: string, address: BrokerAddress, build: string, env: Environment) {
    this.#folder = folder;
    this.#env = env;
    this.#socket = connect(address.path);
    this.#greeting = new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(
          new RdpError(
            "timeout",
            "The broker does not answer.",
            "Try again; if it stays silent, end its process.",
          ),
        );
        this.close();
      }, GREETING_MS);
      const greeted = (hello: Hello | undefined): void => {
        clearTimeout(timer);
        resolve(hello);
      };
      const reader = new FrameReader<BrokerMessage>();
      this.#socket.on("data", (chunk: Buffer) => {
        for (const { message, attachment } of reader.read(chunk)) {
          if (message.type === "hello") greeted(message.key === address.brokerKey ? message : undefined);
          else this.#receive(message, attachment);
        }
      });
      this.#socket.on("error", () => {});
      this.#socket.on("close", () => {
        greeted(undefined);
        for (const call of this.#calls.values()) call.reject(new BrokerGone(folder, call.isWritten));
      });
    });
    this.#send({
      type: "hello",
      protocol: PROTOCOL_VERSION,
      build,
      pid: process.pid,
      key: address.clientKey,
    });
  }

  /** Runs a command, given by its tool name. A cancelled call still gets its reply, which says how far it came. */
  call(command: string, args: Arguments, options: CallOptions = {}): Promise<Answer> {
    const id = ++this.#lastId;
    const cancel = (): void => this.#send({ type: "cancel", id });
    return new Promise<Answer>((resolve, reject) => {
      options.signal?.throwIfAborted();
      if (this.isClosed) throw new BrokerGone(this.#folder, false);
      const caller = describeCaller(this.#env);
      this.#send({ type: "request", id, command, args, caller, limits: options.limits });
      // A write to a socket whose other end is dead fails at once.
      this.#calls.set(id, { ...options, resolve, reject, isWritten: !this.#socket.errored });
      this.#socket.ref();
      options.signal?.addEventListener("abort", cancel);
    }).finally(() => {
      this.#calls.delete(id);
      // An idle connection keeps no program from ending.
      if (this.#calls.size === 0) this.#socket.unref();
      options.signal?.removeEventListener("abort", cancel);
    });
  }

  get isClosed(): boolean {
    return !this.#socket.writable;
  }

  get isIdle(): boolean {
    return this.#calls.size === 0;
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
          JSON.stringify(this.#env, (name, value) => (name.startsWith(SECRET_PREFIX) ? undefined : value)),
        );
      else if (variable?.startsWith(SECRET_PREFIX)) {
        const value = this.#env[variable];
        if (value) call?.onSecret?.(value);
        answer(value ?? null);
      } else (call?.onPrompt?.(message.question) ?? Promise.resolve(null)).then(answer, () => answer(null));
    }
  }
}
