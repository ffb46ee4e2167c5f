import type { Duplex } from "node:stream";
import { promisify } from "node:util";
import type { Client, ClientChannel } from "ssh2";
import { abortable, onAbort } from "../../async/abort.ts";
import { messageOf, RdpError } from "../../protocol/errors.ts";
import type { FileSystem } from "../file-system.ts";
import type { Host, Traffic, X11Forwarding } from "../host.ts";
import { Shell } from "../shell.ts";
import { widenWindow } from "./channel-window.ts";
import { FileProbe } from "./file-probe.ts";
import { loadHostTrust, type TrustOptions } from "./host-trust.ts";
import { loadIdentities } from "./identity.ts";
import { type Account, type Login, logIn } from "./login.ts";
import { SftpChannel } from "./sftp-channel.ts";
import { SftpFiles } from "./sftp-files.ts";

export interface SshOptions extends TrustOptions {
  user: string;
  keyFile?: string;
  /** Where the default keys are looked for. */
  home: string;
}

type ChannelCallback = (error: Error | undefined, channel: ClientChannel) => void;

/** Below this round trip, sshd takes longer to compress a screen than the link takes to carry it. */
const SLOW_LINK_MS = 5;
/** The only command line that is ever sent. Every login shell reads it alike. */
const START_SHELL = "exec /bin/sh";

export class SshHost implements Host {
  readonly name: string;
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;
  readonly #account: Account;
  readonly #clients: Record<Traffic, Promise<Client>>;

  static async connect(options: SshOptions, signal: AbortSignal): Promise<SshHost> {
    const identities = await loadIdentities(options.keyFile, options.home);
    const account = { ...options, identities, trust: await loadHostTrust(options) };
    return new SshHost(account, await logIn(account, false, signal));
  }

  private constructor(account: Account, { client, roundTripMs }: Login) {
    this.name = `${account.user}@${account.host}:${account.port}`;
    this.#account = account;
    const messages = Promise.resolve(this.#adopt(client));
    // Compression is agreed before the link can be timed, so it takes a second connection. That also
    // keeps input from queueing behind pixels. A server that allows no second one is only slower.
    const pixels =
      roundTripMs < SLOW_LINK_MS
        ? messages
        : logIn(account, true, this.closed).then(
            (login) => this.#adopt(login.client),
            () => client,
          );
    this.#clients = { messages, pixels };
  }

  async openShell(signal: AbortSignal, x11?: X11Forwarding): Promise<Shell> {
    const client = await abortable(this.#clients[x11 ? "pixels" : "messages"], signal);
    if (x11) forwardX11(client, x11);
    const options = x11 ? { x11: { cookie: x11.cookie.toString("hex") } } : {};
    const channel = await this.#open(
      (done) => client.exec(START_SHELL, options, done),
      (error) =>
        error.message.includes("X11")
          ? new RdpError(
              "display_unavailable",
              `${this.name} refuses X11 forwarding (X11Forwarding).`,
              "The host needs `X11Forwarding yes` in sshd_config and the xauth program, or else Xvfb.",
            )
          : new RdpError(
              "unsupported",
              `${this.name} refuses to start a shell: ${error.message}.`,
              "Check MaxSessions and ForceCommand in the host's sshd_config.",
            ),
      signal,
    );
    return new Shell(channel, this);
  }

  async openSocket(path: string, traffic: Traffic, signal: AbortSignal): Promise<Duplex> {
    const client = await abortable(this.#clients[traffic], signal);
    const channel = await this.#open(
      (done) => client.openssh_forwardOutStreamLocal(path, done),
      // sshd gives the same answer for a dead socket as for forwarding that is turned off.
      () =>
        new RdpError(
          "unreachable",
          `${this.name} did not connect to the socket ${path}: nothing listens there, or sshd forbids it ` +
            "(AllowStreamLocalForwarding, AllowTcpForwarding or DisableForwarding).",
          "Allow forwarding in the host's sshd_config and in the key's line of authorized_keys.",
        ),
      signal,
    );
    if (traffic === "pixels") widenWindow(channel);
    return channel;
  }

  async openFiles(signal: AbortSignal): Promise<FileSystem> {
    // On a connection of their own, files never queue in front of input. A server may allow no more, though.
    const own = await logIn(this.#account, false, signal).catch((error) => {
      if (signal.aborted || this.closed.aborted) throw error;
      return undefined;
    });
    const client = own?.client ?? (await this.#clients.messages);
    const channel = await SftpChannel.open(client, this.name, signal).catch((error) => {
      own?.client.destroy();
      throw error;
    });
    const probe = new FileProbe(async () => {
      const machine = { name: this.name, closed: channel.closed };
      return new Shell(
        await promisify<string, ClientChannel>(client.exec.bind(client))(START_SHELL),
        machine,
      );
    });
    onAbort(channel.closed, () => (own ? own.client.destroy() : probe.close()));
    return new SftpFiles(this.name, channel, probe);
  }

  close(): void {
    this.#closing.abort(new RdpError("disconnected", `The link to ${this.name} was closed.`, "Try again."));
  }

  /** Ties a connection's life to the host's, both ways. */
  #adopt(client: Client): Client {
    const lost = (cause: string): void =>
      this.#closing.abort(
        new RdpError(
          "disconnected",
          `The link to ${this.name} was lost (${cause}).`,
          "Run `rdp-cli status` to see whether the session is still there.",
        ),
      );
    client.on("error", (error) => lost(messageOf(error))).on("close", () => lost("closed by the other side"));
    onAbort(this.closed, () => client.destroy());
    return client;
  }

  #open(
    request: (done: ChannelCallback) => void,
    refused: (error: Error) => RdpError,
    signal: AbortSignal,
  ): Promise<ClientChannel> {
    const opened = new Promise<ClientChannel>((resolve, reject) => {
      this.closed.throwIfAborted();
      request((error, channel) => (error ? reject(this.closed.reason ?? refused(error)) : resolve(channel)));
    });
    return abortable(opened, signal, (late) => late.destroy());
  }
}

function forwardX11(client: Client, forwarding: X11Forwarding): void {
  client.on("x11", (_origin, accept) => {
    const channel = accept();
    forwarding.connect().then(
      (socket) => {
        socket.on("error", () => {}).on("close", () => channel.destroy());
        channel.on("error", () => {}).on("close", () => socket.end());
        widenWindow(channel);
        channel.pipe(socket).pipe(channel);
      },
      () => channel.destroy(),
    );
  });
}
