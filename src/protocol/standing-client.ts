import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Environment } from "./caller.ts";
import { type Answer, BrokerClient, BrokerGone, type CallOptions } from "./client.ts";
import { RdpError } from "./errors.ts";
import { type CommandSummary, toolName } from "./manifest.ts";
import type { Arguments } from "./messages.ts";
import { checkRequestSize } from "./request-size.ts";
import { SecretMask } from "./secrets.ts";

/** An open connection keeps the broker from leaving, or from making way for an upgrade. */
const IDLE_MS = 30_000;

/** The way to the broker for a program that may outlive it. It connects when it is used, and again if need be. */
export class StandingClient {
  readonly #env: Environment;
  /** A new broker does not know what was typed through the last one. */
  readonly #mask = new SecretMask();
  readonly #idle = setTimeout(() => this.#client?.isIdle && this.#client.close(), IDLE_MS).unref();
  #client: BrokerClient | undefined;
  #connecting: Promise<BrokerClient> | undefined;

  constructor(env: Environment = process.env) {
    this.#env = env;
  }

  /** Never throws: every failure is a reply. A request that may have been read is never sent again. */
  async call(
    { name, effect }: Pick<CommandSummary, "name" | "effect">,
    args: Arguments,
    options: CallOptions = {},
  ): Promise<Answer & { isBrokerGone?: boolean }> {
    const { signal, onEvent } = options;
    const masking: CallOptions = {
      ...options,
      onSecret: (value) => this.#mask.add(value),
      onEvent: (event) => onEvent?.(this.#mask.apply(event)),
    };
    const send = async (): Promise<Answer> => {
      signal?.throwIfAborted();
      checkRequestSize(args);
      return (await this.#connected()).call(toolName(name), args, masking);
    };
    try {
      const { reply, attachment } = await send().catch((error) =>
        error instanceof BrokerGone && !error.mayHaveRun ? send() : Promise.reject(error),
      );
      return { reply: this.#mask.apply(reply), attachment };
    } catch (cause) {
      const isBrokerGone = cause instanceof BrokerGone;
      const error =
        signal?.aborted && cause === signal.reason
          ? new RdpError("timeout", "The command was cancelled before it began.", "Repeat it if you wish.")
          : RdpError.from(cause);
      const dispatched = isBrokerGone && cause.mayHaveRun && "unknown";
      const isInDoubt = effect === "change" && dispatched;
      const reply = (effect === "input" || isInDoubt ? error.with({ dispatched }) : error).toReply();
      return { reply, attachment: Buffer.alloc(0), isBrokerGone };
    } finally {
      this.#idle.refresh();
    }
  }

  #connected(): BrokerClient | Promise<BrokerClient> {
    if (this.#client && !this.#client.isClosed) return this.#client;
    this.#connecting ??= BrokerClient.connect({
      // Of the files as they are now: after an upgrade, a broker would keep making way for the build in memory.
      build: readFileSync(new URL("build-id", import.meta.url), "utf8"),
      brokerScript: fileURLToPath(new URL("broker.js", import.meta.url)),
      env: this.#env,
    })
      .then((client) => (this.#client = client))
      .finally(() => (this.#connecting = undefined));
    return this.#connecting;
  }
}
