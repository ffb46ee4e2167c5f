import { posix } from "node:path";

/** Where a transfer builds its file or folder, until that is whole. */
export function partialPath(folder: string, transferId: string): string {
  return posix.join(folder, `.rdp-cli-${transferId}.part`);
}

export function isPartialName(name: string): boolean {
  return /^\.rdp-cli-t_\w+\.part$/.test(name);
}
