import * as z from "zod";
import type { Destination } from "../host/destination.ts";
import { endpoint as addressOf, parseAddress } from "../host/ssh/address.ts";
import type { Attendant } from "../host/ssh/keyring.ts";
import { RdpError } from "../protocol/errors.ts";
import type { Caller } from "../protocol/messages.ts";
import type { Login } from "../session/endpoint-target.ts";
import type { EndpointSite } from "../session/record.ts";
import type { Call } from "./call.ts";
import { word } from "./fields.ts";
import { forbid, missing } from "./flag-rules.ts";
import { attendantOf, destinationOf, hostFlags } from "./host-flags.ts";

const DEFAULT_PORTS = { vnc: 5900, rdp: 3389 };
/** VNC viewers read `HOST:1` as display 1, on port 5901. */
const MAX_VNC_DISPLAY = 99;

export const protocolFlag = {
  protocol: z
    .enum(["x11", "vnc", "rdp"])
    .optional()
    .describe(
      "How to reach the screen (default: x11, over SSH). With vnc and rdp, --host, --port, --user and the password are that server's",
    ),
};

export const endpointFlags = {
  via: word.min(1).max(600).optional().meta({
    placeholder: "[user@]host[:port]",
    description: "Reach the VNC or RDP server through this SSH host, which also gives `files` and `exec`",
  }),
  cert_pin: z
    .string()
    .max(200)
    .regex(
      /^\s*(sha-?256( fingerprint)?[:=])?([0-9a-f]{2}:?){32}\s*$/i,
      "expected the certificate's SHA-256 as 64 hex digits, with or without colons",
    )
    .optional()
    .meta({
      placeholder: "sha256",
      description: "Trust the VNC or RDP certificate with this fingerprint, and no other",
    }),
  allow_unencrypted: z
    .boolean()
    .optional()
    .describe("Let VNC cross the network unencrypted, where others can read the screen and the keys"),
  keyboard: z
    .string()
    .regex(/^[a-z]{2,20}(\([\w-]{1,40}\))?$/, "expected an XKB layout, such as de or us(dvorak)")
    .optional()
    .meta({
      placeholder: "layout",
      description:
        "The keyboard layout of an RDP desktop, such as us or de. GNOME needs it for letters in chords",
    }),
};

type Flags = z.output<z.ZodObject<typeof protocolFlag & typeof endpointFlags & typeof hostFlags>>;

/** Where flags lead: to an SSH host or this machine, and for VNC and RDP also to a server. */
export function placeOf(flags: Flags, caller: Caller): { destination: Destination; site?: EndpointSite } {
  const { protocol = "x11", via } = flags;
  if (protocol === "x11") {
    forbid(flags, endpointFlags, "--protocol x11");
    return { destination: destinationOf(flags, caller) };
  }
  const { host: _host, port: _port, user: _user, local, ...sshOnly } = hostFlags;
  forbid(flags, { local }, `--protocol ${protocol}`);
  if (protocol === "rdp" || flags.cert_pin)
    forbid(flags, { allow_unencrypted: true }, flags.cert_pin ? "--cert-pin" : "--protocol rdp");
  if (protocol === "vnc") forbid(flags, { keyboard: true }, "--protocol vnc");
  const given = flags.host ?? (via ? "127.0.0.1" : missing("--host or --via"));
  const named = parseAddress(given.replace(/^(vnc|rdp):\/\//i, "").replace(/^([^:]+):0$/, "$1"), "--host");
  const isDisplay = protocol === "vnc" && named.port !== undefined && named.port <= MAX_VNC_DISPLAY;
  const site: EndpointSite = {
    protocol,
    host: named.host,
    port: flags.port ?? (isDisplay ? DEFAULT_PORTS.vnc : 0) + (named.port ?? DEFAULT_PORTS[protocol]),
    user: flags.user ?? named.user,
    certPin: flags.cert_pin?.trim().replaceAll(":", "").slice(-64).toLowerCase(),
    encryption: flags.cert_pin ? "required" : flags.allow_unencrypted ? "optional" : "shielded",
    keyboard: flags.keyboard,
  };
  if (!via) {
    forbid(flags, sshOnly, `--protocol ${protocol} without --via`);
    return {
      site,
      destination: { ...destinationOf({ local: true }, caller), endpointOnly: addressOf(site) },
    };
  }
  const { host, user, port } = parseAddress(via, "--via");
  return { site, destination: destinationOf({ ...flags, host, user, port }, caller) };
}

/** The first line of --password-stdin is the server's password. Any further ones are for the login of --via. */
export async function loginsOf(
  call: Call,
  { password }: { password?: string },
): Promise<{ login: Login; attendant: Attendant }> {
  const [first, ...rest] = password?.split(/\r?\n/) ?? [];
  if (first?.includes("\0")) throw new RdpError("usage", "The password holds a NUL.", "Save it as UTF-8.");
  const attendant = await attendantOf(call, { password: rest.join("\n") });
  return { login: { password: first || undefined, ask: attendant.ask }, attendant };
}
