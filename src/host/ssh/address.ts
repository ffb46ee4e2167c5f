import { isIP } from "node:net";
import { RdpError } from "../../protocol/errors.ts";
import type { Address } from "./config/settings.ts";

/** Reads `[ssh://][USER@]HOST[:PORT]`. An IPv6 address needs brackets only before a port. */
export function parseAddress(text: string, where: string): Address {
  const [, user, rest = ""] = /^(?:ssh:\/\/)?(?:(.+)@)?(.*?)\/?$/s.exec(text) ?? [];
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d{1,5}))?$/s.exec(rest) ?? [];
  const host = isIP(rest) ? rest : (bracketed ?? plain ?? "");
  if (user?.includes(":"))
    throw new RdpError("usage", `${where} must not hold a password.`, "Pipe that to --password-stdin.");
  // OpenSSH refuses the same characters.
  const isName = /^(?!-)[^\s\p{Cc}'`"$\\;&<>|(){},]+$/u.test(host);
  if (isName && (!port || (Number(port) >= 1 && Number(port) <= 65535)))
    return { host, user, port: port ? Number(port) : undefined };
  throw new RdpError(
    "usage",
    `${where}: ${JSON.stringify(rest)} is not the name of a host.`,
    "Write it as HOST, or as USER@HOST:PORT.",
  );
}

/** For messages. */
export function endpoint({ host, port }: { host: string; port: number }): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
