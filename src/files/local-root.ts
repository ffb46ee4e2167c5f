import { posix } from "node:path";
import type { LocalRoot } from "../protocol/limits.ts";
import { type Boundary, isWithin } from "./confine.ts";

/** The part of this machine that an agent may name. */
export function localBoundary({ path, alias, allowsDotFiles, offLimits }: LocalRoot): Boundary {
  return {
    path,
    alias,
    excludes(inside) {
      if (offLimits.some((folder) => isWithin(folder, inside))) return "it belongs to SSH or to rdp-cli";
      const isDotted = /(^|\/)\./.test(posix.relative(path, inside));
      return isDotted && !allowsDotFiles ? "dot-files are not part of the default local root" : undefined;
    },
  };
}
