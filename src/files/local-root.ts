import { foldName, toPosixPath } from "../host/local/names.ts";
import type { LocalRoot } from "../protocol/limits.ts";
import { type Boundary, isWithin } from "./confine.ts";

/** The part of this machine that an agent may name. */
export function localBoundary(root: LocalRoot, platform = process.platform): Boundary {
  const path = toPosixPath(root.path, platform);
  const offLimits = root.offLimits.map((folder) => foldName(toPosixPath(folder, platform), platform));
  return {
    path,
    alias: toPosixPath(root.alias, platform),
    excludes(inside) {
      const folded = foldName(inside, platform);
      if (offLimits.some((folder) => isWithin(folder, folded))) return "it belongs to SSH or to rdp-cli";
      const below = inside.slice(path.length);
      // To Windows, SSH~1 is another name of .ssh.
      if (platform === "win32" && /(^|\/)[^/.]{1,6}~\d+(\.[^/.]{1,3})?(\/|$)/.test(below))
        return "it may be the short name of another";
      const isDotted = /(^|\/)\./.test(below);
      return isDotted && !root.allowsDotFiles
        ? "dot-files are not part of the default local root"
        : undefined;
    },
  };
}
