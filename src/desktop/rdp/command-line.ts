import { randomBytes } from "node:crypto";
import type { Size } from "../geometry.ts";
import type { FreeRdp } from "./installation.ts";
import { LOGGERS } from "./log.ts";
import type { Terms } from "./negotiation.ts";

export interface Order {
  freeRdp: FreeRdp;
  terms: Terms;
  /** The relay's socket. */
  socket: string;
  /** `NAME`, `DOMAIN\NAME` or `NAME@DOMAIN`. */
  user: string;
  size: Size;
  keyboard: string | undefined;
}

const US_LAYOUT = "0x409";

/** Everything that FreeRDP is told, but for the password. It shares no device unless it is asked to. */
export function argumentsOf({ freeRdp, terms, socket, user, size, keyboard }: Order): string[] {
  const [, domain = "", name = user] = /^([^\\]*)\\(.*)$/s.exec(user) ?? [];
  const fingerprint = terms.fingerprint.replaceAll(/..(?=.)/g, "$&:");
  return [
    `/v:${socket}`,
    // A redirection may name another machine by FQDN, address or NetBIOS name. These bits rule out all three.
    "/tune:FreeRDP_RedirectionPreferType:7",
    `/sec:${terms.security.toLowerCase()}`,
    // Beside the fingerprint, FreeRDP accepts whatever a trusted authority has issued for the name.
    `/cert:deny,name:${randomBytes(8).toString("hex")}.invalid,fingerprint:sha256:${fingerprint}`,
    ...[`/u:${name}`, `/d:${domain}`, "/from-stdin:force"],
    ...[`/size:${size.width}x${size.height}`, "/bpp:32", "/gfx", "/audio-mode:2"],
    ...["-decorations", "-grab-keyboard", "-toggle-fullscreen"],
    `/log-filters:${LOGGERS.map((logger) => `${logger}:DEBUG`).join(",")}`,
    // Unless it is told, FreeRDP announces the layout of its display.
    ...(keyboard ? [] : [`/kbd:${freeRdp.major === 2 ? "" : "layout:"}${US_LAYOUT}`]),
    ...(freeRdp.major === 2
      ? ["+clipboard"]
      : // Kerberos would go past the relay, to whichever key server DNS names.
        ["/clipboard:files-to:off", "/auth-pkg-list:ntlm,!kerberos"]),
  ];
}
