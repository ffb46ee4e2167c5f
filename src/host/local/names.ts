// How this machine spells paths. Transfers work on POSIX paths alone, so there `C:\a` is `/C:/a`, as it is to
// Windows' own SFTP server, and `\\server\share\a` is `/\\server\share/a`.
import { win32 } from "node:path";
import { fileError } from "../file-errors.ts";

const WINDOWS_ROOT = /^\/([A-Z]:|\\\\[^\\/]+\\[^\\/]+)(?=\/|$)/;
const DEVICE = /^(CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[\d¹²³]) *(\.|$)/i;

/** The POSIX form of a path of this machine. One that has it already stays as it is. */
export function toPosixPath(path: string, platform = process.platform): string {
  if (platform !== "win32" || WINDOWS_ROOT.test(path)) return path;
  const plain = path.replace(/^\\\\\?\\(UNC\\)?/, (_prefix, share) => (share ? "\\\\" : ""));
  const { root } = win32.parse(plain);
  const rest = plain.slice(root.length).replaceAll("\\", "/");
  if (!root) return rest;
  const name = root.replaceAll("/", "\\").replace(/\\$/, "");
  return `/${name.endsWith(":") ? name.toUpperCase() : name}${rest && "/"}${rest}`;
}

/** What the system calls a path in POSIX form. Refuses one that it cannot hold, or would take for another. */
export function nativePath(path: string, platform = process.platform): string {
  if (platform !== "win32") return path;
  const [start = "", root] = WINDOWS_ROOT.exec(path) ?? [];
  const names = path.slice(start.length).split("/").filter(Boolean);
  if (!root || !names.every(suitsWindows)) throw fileError("unfit", path, "this machine");
  return `${root}\\${names.join("\\")}`;
}

function suitsWindows(name: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Windows refuses them.
  return !/[<>:"\\|?*\0-\x1f]|[. ]$/.test(name) && !DEVICE.test(name);
}

/** The same for any two spellings that the system's usual file system takes for one. */
export function foldName(name: string, platform = process.platform): string {
  if (platform === "darwin") return name.toLowerCase().toUpperCase().normalize("NFD");
  if (platform !== "win32") return name;
  return name.replaceAll(/./gs, (sign) => (sign.toUpperCase().length === 1 ? sign.toUpperCase() : sign));
}

/** Judges the relative paths of one folder that is to be copied here, in turn: why each cannot be, if it cannot. */
export function nameJudge(platform = process.platform): (relative: string) => string | undefined {
  if (platform === "linux") return () => undefined;
  const taken = new Map<string, string>();
  return (relative) => {
    if (platform === "win32" && !relative.split("/").every(suitsWindows))
      return "Windows cannot hold its name";
    const folded = foldName(relative, platform);
    const twin = taken.get(folded);
    if (twin !== undefined) return `this machine cannot tell its name from ${twin}`;
    taken.set(folded, relative);
    return undefined;
  };
}
