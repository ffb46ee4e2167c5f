import { quote, type Shell } from "../host/shell.ts";
import { RdpError } from "../protocol/errors.ts";
import { isPartialName } from "./partial.ts";

export interface Sighting {
  name: string;
  size: number;
  /** How long ago its contents or its name last changed. */
  ageMs: number;
}

const MAX_MATCHES = 5000;

/**
 * Lists the files of a folder that match a pattern. SFTP's times are too coarse to tell a new
 * one, so a shell reads them, by the host's own clock.
 */
export async function sightings(
  shell: Shell,
  folder: string,
  pattern: string,
  signal: AbortSignal,
): Promise<Sighting[]> {
  // As in a shell, a star leaves out hidden files, under whose names apps write before they rename.
  const hidden = pattern.startsWith(".") ? "" : "! -name '.*'";
  // "report [1].pdf" may be meant as it stands.
  const names = `\\( -name ${quote(pattern)} -o -name ${quote(pattern.replaceAll(/[*?[\\]/g, "\\$&"))} \\)`;
  const script = `( cd ${quote(folder)} 2>/dev/null || exit
    say files "$(find . ! -name . -prune -type f ${names} ${hidden} -exec stat -c '%s %.9Z %n' {} + 2>/dev/null | head -n ${MAX_MATCHES + 1})" )
    say now "$(date +%s.%N)"`;
  const { files, now = "" } = await shell.run(script, signal);
  // No name has a slash in it, so none can pass for the start of an entry.
  const entries = files ? files.split(/\n(?=\d+ [\d.]+ \.\/)/) : [];
  if (entries.length > MAX_MATCHES) {
    throw new RdpError(
      "limit_exceeded",
      `More than ${MAX_MATCHES} files match ${pattern}.`,
      "Use a narrower pattern.",
    );
  }
  return entries.flatMap((entry) => {
    const [, size, changed, name] = /^(\d+) ([\d.]+) \.\/(.*)$/s.exec(entry) ?? [];
    return name && !isPartialName(name)
      ? [{ name, size: Number(size), ageMs: (Number.parseFloat(now) - Number(changed)) * 1000 }]
      : [];
  });
}
