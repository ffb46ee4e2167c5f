// The files on this machine that a flow reads, and the reports that it writes.
import { open } from "node:fs/promises";
import { confine, isWithin } from "../../files/confine.ts";
import { localSide } from "../../files/ends.ts";
import { type Loaded, loadFlow } from "../../flows/format/load.ts";
import { nativePath, toPosixPath } from "../../host/local/names.ts";
import { callerPath } from "../../protocol/caller-paths.ts";
import { isAbsent, messageOf, RdpError, systemCode, writeFailureCode } from "../../protocol/errors.ts";
import { SHIPPED_PACKS, withPackFolder } from "../../protocol/packs.ts";
import { folderOf, localRootOf } from "../agent-limits.ts";
import type { Call } from "../call.ts";
import { vocabularyOf } from "./vocabulary.ts";

/** Not yet held to an agent's local root: whatever opens it does that. */
export function absolute(call: Call, given: string): string {
  return callerPath({ ...call.caller, cwd: folderOf(call) }, given);
}

export async function locateLocal(call: Call, given: string): Promise<string> {
  const side = localSide(call.caller.umask, localRootOf(call));
  return nativePath((await side.locate(absolute(call, given))).path);
}

/** An agent may also read flows in the shipped packs, and in those that its operator has named. */
export async function locateFlow(call: Call, given: string): Promise<string> {
  const path = absolute(call, withPackFolder(given));
  const spelled = toPosixPath(path);
  const packs = call.limits ? [SHIPPED_PACKS, ...(call.limits.packs ?? [])] : [];
  const pack = packs.map((folder) => toPosixPath(folder)).find((folder) => isWithin(folder, spelled));
  if (!pack) return locateLocal(call, path);
  return nativePath((await confine(localSide(call.caller.umask).files, { path: pack }, spelled)).path);
}

export function readFlow(call: Call, given: string): Promise<Loaded> {
  return loadFlow(given, vocabularyOf(call.broker.commands.values()), (path) => locateFlow(call, path));
}

export async function writeReport(call: Call, path: string, text: string, replaces: boolean): Promise<void> {
  const { path: target, stat } = await localSide(call.caller.umask, localRootOf(call)).locate(path);
  if (stat && stat.type !== "file")
    throw new RdpError("usage", `${path} is not a regular file.`, "Name a file.");
  try {
    await using file = await open(nativePath(target), replaces ? "w" : "wx");
    if (!stat) await file.chmod(0o666 & ~call.caller.umask);
    await file.writeFile(text);
  } catch (error) {
    if (systemCode(error) === "EEXIST")
      throw new RdpError(
        "already_exists",
        `${path} exists already.`,
        "Name another file, or pass --overwrite.",
      );
    throw new RdpError(
      isAbsent(error) ? "not_found" : writeFailureCode(error),
      `Cannot write ${path}: ${messageOf(error)}.`,
      "Name a file in a folder that you can write to.",
    );
  }
}
