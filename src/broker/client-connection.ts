import type { Socket } from "node:net";
import { abortable } from "../async/abort.ts";
import type { Broker, Call } from "../commands/call.ts";
import { Deadline } from "../commands/deadline.ts";
import type { BrokerAddress } from "../protocol/broker-address.ts";
import { RdpError, type Reply } from "../protocol/errors.ts";
import { FrameReader, writeFrame } from "../protocol/frames.ts";
import { logFault } from "../protocol/log.ts";
import {
  type BrokerMessage,
  type ClientMessage,
  type Hello,
  PROTOCOL_VERSION,
} from "../protocol/messages.ts";
import { MAX_REQUEST_BYTES } from "../protocol/request-size.ts";

type Request = Extract<ClientMessage, { type: "request" }>;

export interface OpenCall {
  call: Call;
  cancel(): void;
  answer?(text: string | null): void;
  /** Resolves when the reply has been written. */
  done: Promise<void>;
}

export interface ConnectionOwner extends Broker {
  readonly build: string;
  readonly address: BrokerAddress;
  /** Whether to serve a client. If not, the connection is closed without a word. */
  welcomes(hello: Hello): boolean;
}

const MAX_OPEN_CALLS = 1024;
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;

/** One client's socket, and the calls that it has open. */
export class ClientConnection {
  readonly calls = new Map<number, OpenCall>();
  readonly #socket: Socket;
  readonly #broker: ConnectionOwner;
  #peer: Hello | undefined;

  constructor(socket: Socket, broker: ConnectionOwner) {
    this.#socket = socket;
    this.#broker = broker;
    const reader = new FrameReader<ClientMessage>(MAX_REQUEST_BYTES);
    socket.on("data", (chunk: Buffer) => {
      try {
        for (const { message } of reader.read(chunk)) this.#receive(message);
      } catch {
        socket.destroy();
      }
    });
    socket.on("error", () => {});
    socket.on("close", () => {
      for (const open of this.calls.values()) open.cancel();
    });
  }

  #receive(message: ClientMessage): void {
    if (message.type === "hello") {
      if (!this.#broker.welcomes(message)) throw new Error("not welcome");
      this.#peer = message;
      const { build, address } = this.#broker;
      this.#send({
        type: "hello",
        protocol: PROTOCOL_VERSION,
        build,
        pid: process.pid,
        key: address.brokerKey,
      });
    } else if (this.#peer?.protocol !== PROTOCOL_VERSION) {
      throw new Error("no hello in our protocol");
    } else if (message.type === "request") {
      this.#open(message);
    } else if (message.type === "cancel") {
      this.calls.get(message.id)?.cancel();
    } else {
      this.calls.get(message.id)?.answer?.(message.answer);
    }
  }

  #open(request: Request): void {
    const { id, caller, limits } = request;
    const deadline = new Deadline();
    let attachment: Buffer | undefined;
    const call: Call = {
      broker: this.#broker,
      caller,
      limits,
      signal: deadline.signal,
      limit: (ms) => deadline.start(ms),
      untimed: (job) => deadline.suspend(job),
      progress: (progress) => {
        // Progress is worth nothing late, so a client that does not read it goes without.
        if (!this.#socket.writableNeedDrain) this.#send({ type: "progress", id, progress });
      },
      emit: (event) => {
        if (this.#socket.writableLength < MAX_UNREAD_BYTES) this.#send({ type: "event", id, event });
        else deadline.abort(new RdpError("limit_exceeded", "Events were not read in time.", "Listen again."));
      },
      ask: (question) => {
        this.#send({ type: "prompt", id, question });
        const asked = Promise.withResolvers<string | null>();
        open.answer = asked.resolve;
        const wait = (): Promise<string | null> => abortable(asked.promise, deadline.signal);
        return question.variable || question.wantsEnvironment ? wait() : deadline.suspend(wait);
      },
      attach(bytes) {
        attachment = bytes;
      },
    };
    const open: OpenCall = {
      call,
      cancel: () =>
        deadline.abort(
          new RdpError("timeout", "The command was cancelled.", "See how far it came before you repeat it."),
        ),
      done: this.#run(request, call).then((reply) => {
        deadline.stop();
        this.calls.delete(id);
        this.#send({ type: "reply", id, reply }, attachment);
      }),
    };
    this.calls.set(id, open);
  }

  async #run({ command: name, args }: Request, call: Call): Promise<Reply> {
    // A handler may look for its own call among the open ones.
    await undefined;
    try {
      const command = this.#broker.commands.get(name);
      if (!command)
        throw new RdpError("usage", `There is no command ${JSON.stringify(name)}.`, "See `rdp-cli --help`.");
      if (this.calls.size > MAX_OPEN_CALLS)
        throw new RdpError(
          "busy",
          `This client has ${MAX_OPEN_CALLS} calls open.`,
          "Wait for their replies.",
        );
      this.#broker.sessions.recall(call.caller);
      return { ok: true, data: await command.execute(call, args) };
    } catch (cause) {
      const error = RdpError.from(cause);
      if (error.code === "internal") logFault(name, error.cause ?? error);
      if (error.code !== "usage" || this.#peer?.build === this.#broker.build) return error.toReply();
      const older =
        "The broker is from another build of rdp-cli, and is replaced once its sessions are disconnected.";
      return new RdpError("usage", error.message, `${error.hint} ${older}`, error.details).toReply();
    }
  }

  #send(message: BrokerMessage, attachment?: Buffer): void {
    if (this.#socket.writable) writeFrame(this.#socket, message, attachment);
  }
}
