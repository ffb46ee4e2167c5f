import type { Duplex } from "node:stream";
import type { FileSystem } from "./file-system.ts";
import type { Shell } from "./shell.ts";

/** A machine that runs programs and has sockets and files: this one, or one behind SSH. */
export interface Host {
  /** For messages, such as `ann@build.example:22` or `this machine`. */
  readonly name: string;
  /** Fires, with the error to report, when the host is closed or out of reach. */
  readonly closed: AbortSignal;
  /** How many zero bytes an open socket for pixels carries in the time of a round trip. 0 unless it compresses them. */
  readonly zerosPerRoundTrip: number;
  /** Starts a `/bin/sh` that leads a process group of its own. */
  openShell(signal: AbortSignal, x11?: X11Forwarding): Promise<Shell>;
  /** Connects to a Unix socket, or to a port as the host sees it. `traffic` tells a slow link whether compressing it is worth the time. */
  openSocket(address: SocketAddress, traffic: Traffic, signal: AbortSignal): Promise<Duplex>;
  /** Reaches its files by a way of their own, which is lost and closed apart from the host. */
  openFiles(signal: AbortSignal): Promise<FileSystem>;
  close(): void;
}

export type SocketAddress = string | { host: string; port: number };

export type Traffic = "messages" | "pixels";

/** Gives the shell a DISPLAY whose clients come out at `connect`. */
export interface X11Forwarding {
  cookie: Buffer;
  connect(): Promise<Duplex>;
}
