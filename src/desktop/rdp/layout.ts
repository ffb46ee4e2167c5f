import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { RdpError } from "../../protocol/errors.ts";
import { isCharacter } from "../keysyms.ts";

const SPACE = 0x20;

/** RDP names keys by their place, so the private display needs the layout by which the desktop reads them. */
export async function setLayout(layout: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Promise<void> {
  await promisify(execFile)("setxkbmap", ["-layout", layout], { env, signal }).catch(() => {
    signal.throwIfAborted();
    throw new RdpError(
      "usage",
      `--keyboard: setxkbmap on this machine could not load the layout ${JSON.stringify(layout)}.`,
      "Use a name such as de, fr, gb or us(dvorak). `localectl list-x11-keymap-layouts` lists them.",
    );
  });
}

export const dependsOnLayout = (keysym: number): boolean => isCharacter(keysym) && keysym !== SPACE;

export function unknownLayout(): RdpError {
  return new RdpError(
    "unsupported",
    "This server may read keys by the desktop's own layout, which it does not tell, so nothing was sent.",
    "Connect with that layout, such as `--keyboard us` or `--keyboard de`.",
    { reason: "unknown_layout" },
  );
}
