import { isIP, isIPv6 } from "node:net";
import { hostname } from "node:os";
import { isLoopback } from "../host/loopback.ts";
import { RdpError } from "../protocol/errors.ts";

/** Where a viewer's server listens. */
export interface Address {
  ip: string;
  /** 0 for any that is free. */
  port: number;
  /** The name in the URL, if it is not the address. */
  urlHost?: string;
  tls?: { cert: string; key: string };
}

export const LOOPBACK: Address = { ip: "127.0.0.1", port: 0 };

const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];

export function checkAddress({ ip, tls }: Address): void {
  if (!isIP(ip))
    throw new RdpError(
      "usage",
      `--listen: ${JSON.stringify(ip)} is not an IP address.`,
      "Give one such as 192.0.2.7.",
    );
  if (tls || isLoopback(ip)) return;
  throw new RdpError(
    "usage",
    `Listening on ${ip} would send the screen and keys over the network in the clear.`,
    "Add --tls-cert and --tls-key, or leave out --listen and forward the port with `ssh -L`.",
  );
}

export function originOf(address: Address, port: number): string {
  return `${schemeOf(address)}://${nameOf(address)}:${port}`;
}

/**
 * Whether a request is from our own page. A name that is not ours may be a hostile site's, pointed at this
 * machine. The port is not compared, since `ssh -L` may change it.
 */
export function isOwnRequest(
  address: Address,
  host: string | undefined,
  origin: string | undefined,
): boolean {
  const name = host?.replace(/:\d+$/, "").toLowerCase() ?? "";
  if (name !== nameOf(address) && !LOOPBACK_NAMES.includes(name)) return false;
  return origin === undefined || origin === `${schemeOf(address)}://${host}`;
}

function schemeOf({ tls }: Address): string {
  return tls ? "https" : "http";
}

function nameOf({ ip, urlHost }: Address): string {
  const name = urlHost ?? (ip === "0.0.0.0" || ip === "::" ? hostname() : ip);
  return new URL(`http://${isIPv6(name) ? `[${name}]` : name}`).hostname;
}
