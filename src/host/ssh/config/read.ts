import { isIP } from "node:net";
import { join, resolve } from "node:path";
import { callerPath, homeOf } from "../../../protocol/caller-paths.ts";
import type { Caller } from "../../../protocol/messages.ts";
import { fitsHosts, fitsList } from "../patterns.ts";
import { systemFolder } from "../platform.ts";
import { KEYWORDS } from "./keywords.ts";
import { badLine, glob, type Line, readLines, unsupportedLine } from "./lines.ts";
import { matches } from "./match.ts";
import { type Address, Settings } from "./settings.ts";

const MAX_INCLUDE_DEPTH = 16;
const MAX_INCLUDED_FILES = 2000;

/** What OpenSSH would make of a host, from the `named` file or else from the user's and the system's. */
export async function readConfig(
  asked: Address,
  named: string | undefined,
  caller: Caller,
  signal: AbortSignal,
): Promise<Settings> {
  const settings = new Settings(asked, caller);
  const userFolder = join(homeOf(caller), ".ssh");
  let wantsSecondReading = false;
  let included = 0;

  /** `folder` is where relative Includes start. A file that does not apply can still ask for a second reading. */
  async function apply(lines: Line[], folder: string, depth = 0, applies = true): Promise<void> {
    let isActive = applies;
    for (const line of lines) {
      if (line.keyword === "host")
        isActive = applies && fitsList(line.words, settings.finalHost ?? asked.host);
      else if (line.keyword === "match") {
        wantsSecondReading ||= line.words.some((word) => /^!?final$/i.test(word));
        isActive = applies && (await matches(line, settings, signal));
      } else if (line.keyword === "include") await include(line, folder, depth + 1, isActive);
      else if (!isActive) continue;
      else if (KEYWORDS.has(line.keyword)) settings.add(line);
      else if (!fitsHosts(settings.word("ignoreunknown") ?? "", line.keyword))
        throw badLine(line, "OpenSSH has no such keyword, and IgnoreUnknown does not list it");
    }
  }

  async function include(line: Line, folder: string, depth: number, applies: boolean): Promise<void> {
    if (depth > MAX_INCLUDE_DEPTH) throw badLine(line, `Include is nested over ${MAX_INCLUDE_DEPTH} deep`);
    for (const word of line.words) {
      const pattern = /^(~|%d|\$\{)/.test(word) ? word : resolve(folder, word);
      const paths = await glob(settings.path(line, pattern));
      included += Math.max(paths.length, 1);
      if (included > MAX_INCLUDED_FILES) throw badLine(line, `over ${MAX_INCLUDED_FILES} files are included`);
      for (const path of paths) await apply(await readLines(path, false), folder, depth, applies);
    }
  }

  async function readAll(): Promise<void> {
    included = 0;
    if (named === "none") return;
    if (named) return apply(await readLines(callerPath(caller, named), true), userFolder);
    await apply(await readLines(join(userFolder, "config"), false), userFolder);
    const system = systemFolder(caller.env);
    await apply(await readLines(join(system, "ssh_config"), false), system);
  }

  await readAll();
  // The zone of an IPv6 address names an interface, and so keeps its case.
  settings.finalHost = settings.host.replace(/^[^%]*/, (name) => name.toLowerCase());
  refuseSearch(settings);
  if (wantsSecondReading || settings.isOn("canonicalizehostname")) await readAll();
  return settings;
}

/** Without the search through CanonicalDomains, a short name could lead to another machine. */
function refuseSearch(settings: Settings): void {
  const domains = settings.line("canonicaldomains");
  if (!domains || domains.rest === "none" || !settings.isOn("canonicalizehostname")) return;
  const isProxied = (settings.line("proxy")?.rest ?? "none") !== "none";
  if (isIP(settings.host) || (isProxied && settings.word("canonicalizehostname") !== "always")) return;
  if (settings.host.split(".").length - 1 > (settings.number("canonicalizemaxdots", 0, 255) ?? 1)) return;
  throw unsupportedLine(domains, "CanonicalDomains", "Give the host's full name");
}
