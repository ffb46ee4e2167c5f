import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { abortable } from "../../async/abort.ts";
import { messageOf, RdpError } from "../../protocol/errors.ts";
import type { Caller } from "../../protocol/messages.ts";
import type { FileSystem } from "../file-system.ts";
import type { Host, SocketAddress, Traffic } from "../host.ts";
import { quote, Shell } from "../shell.ts";
import { LocalFiles } from "./local-files.ts";

/** This machine, as the caller's own shell would find it. */
export class LocalHost implements Host {
  readonly zerosPerRoundTrip = 0;
  readonly name = "this machine";
  readonly #caller: Caller;
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  async openShell(): Promise<Shell> {
    const { cwd, umask } = this.#caller;
    // The notify command may hold a webhook's secret, which is no business of an app.
    const env = { ...this.#caller.env, RDPCLI_NOTIFY: undefined };
    const child = spawn("/bin/sh", [], { env, detached: true });
    await once(child, "spawn");
    child.stdin.write(`umask ${umask.toString(8)}; cd ${quote(cwd)}\n`);
    return new Shell(child, this);
  }

  async openSocket(address: SocketAddress, _traffic: Traffic, signal: AbortSignal): Promise<Duplex> {
    const socket = connect(typeof address === "string" ? { path: address } : address);
    const connected = once(socket, "connect").catch((error) => {
      throw new RdpError("unreachable", messageOf(error), "Check that a program listens on that socket.");
    });
    await abortable(connected, signal, () => socket.destroy());
    return socket;
  }

  async openFiles(): Promise<FileSystem> {
    return new LocalFiles(this.#caller.umask);
  }

  close(): void {
    this.#closing.abort(new RdpError("disconnected", "The session was closed.", "Connect again."));
  }
}
