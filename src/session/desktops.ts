// Finds the desktops on a host that the account can attach to, and their cookies.

import { bounded } from "../async/abort.ts";
import { inParallel } from "../async/parallel.ts";
import type { Size } from "../desktop/geometry.ts";
import { connectTo } from "../desktop/x11/x11-desktop.ts";
import { findCookie, namesDisplay } from "../desktop/x11/xauthority.ts";
import { isXwayland } from "../desktop/x11/xwayland.ts";
import type { Host } from "../host/host.ts";
import { bytesOf, type Shell } from "../host/shell.ts";
import { RdpError } from "../protocol/errors.ts";
import SCRIPT from "./desktops.sh";

export interface Credentials {
  /** Neither is there if the display lets the account in as it is. */
  cookie?: Buffer;
  xauthority?: string;
}

export type Sighting = { number: number } & (
  | ({ state: "usable" | "xwayland"; size: Size } & Credentials)
  | { state: "closed"; reason: string }
);

const MAX_DISPLAYS = 64;
const PROBES_AT_ONCE = 4;
const PROBE_MS = 5000;

/** Tries every display that is `wanted`, with each cookie that may be its own. */
export async function findDesktops(
  host: Host,
  shell: Shell,
  wanted: (display: number) => boolean | Promise<boolean>,
  signal: AbortSignal,
): Promise<Sighting[]> {
  const { machine = "", ...answers } = await shell.run(SCRIPT, signal);
  const entries = (kind: string): [key: string, value: string][] =>
    Object.entries(answers).flatMap(([key, value = ""]) =>
      key.startsWith(kind) ? [[key.slice(kind.length), value]] : [],
    );
  const files = entries("file.").map(([, value]) => {
    const [, dump = "", path = ""] = /^(.*?):(.*)/s.exec(value) ?? [];
    return { path, bytes: bytesOf(dump) };
  });

  const candidates: { number: number; tries: Credentials[] }[] = [];
  for (const [name, trust] of entries("socket.")) {
    const number = Number(name);
    if (!/^\d{1,5}$/.test(name) || !(await wanted(number))) continue;
    // Anyone can listen on such a socket, so another user's is shown no cookie but one made out to it.
    const fitting = files.filter(({ bytes }) => trust === "trusted" || namesDisplay(bytes, number));
    const tries = new Map<string | undefined, Credentials>();
    for (const { path, bytes } of fitting) {
      const cookie = findCookie(bytes, number, machine);
      if (cookie && !tries.has(cookie.toString("hex")))
        tries.set(cookie.toString("hex"), { cookie, xauthority: path });
    }
    if (trust === "trusted") tries.set(undefined, {});
    if (tries.size > 0) candidates.push({ number, tries: [...tries.values()] });
  }
  if (candidates.length > MAX_DISPLAYS)
    throw new RdpError(
      "limit_exceeded",
      `${host.name} has over ${MAX_DISPLAYS} displays.`,
      "Name one with --display.",
    );

  const sightings: Sighting[] = [];
  await inParallel(candidates, PROBES_AT_ONCE, signal, async ({ number, tries }, stop) => {
    const seen = await bounded(PROBE_MS, stop, (inTime) => probe(host, number, tries, inTime));
    sightings.push(seen ?? { number, state: "closed", reason: `Display :${number} does not answer.` });
  });
  return sightings.sort((a, b) => a.number - b.number);
}

/** A sentence for each display that is closed, each behind a space. */
export function whyClosed(sightings: Sighting[]): string {
  return sightings.map((each) => (each.state === "closed" ? ` ${each.reason}` : "")).join("");
}

async function probe(
  host: Host,
  number: number,
  tries: Credentials[],
  signal: AbortSignal,
): Promise<Sighting> {
  for (const credentials of tries) {
    try {
      const x = await connectTo(host, { number, screen: 0, cookie: credentials.cookie }, "messages", signal);
      const state = (await isXwayland(x).finally(() => x.close())) ? "xwayland" : "usable";
      return {
        number,
        state,
        size: { width: x.screen.pixel_width, height: x.screen.pixel_height },
        ...credentials,
      };
    } catch (cause) {
      const error = RdpError.from(cause);
      if (error.code === "display_unavailable") return { number, state: "closed", reason: error.message };
      if (error.code !== "display_unauthorized") throw error;
    }
  }
  return { number, state: "closed", reason: `Display :${number} takes none of this account's cookies.` };
}
