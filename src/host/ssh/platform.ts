// Where OpenSSH for Windows differs from the others.
import { win32 } from "node:path";
import type { Caller } from "../../protocol/messages.ts";

type Variables = Caller["env"];

/** Holds ssh_config and ssh_known_hosts. */
export function systemFolder(env: Variables, platform = process.platform): string {
  return platform === "win32" ? win32.join(env.PROGRAMDATA ?? "C:\\ProgramData", "ssh") : "/etc/ssh";
}

/** The agent to ask if SSH_AUTH_SOCK names none. */
export function defaultAgent(platform = process.platform): string | undefined {
  return platform === "win32" ? "\\\\.\\pipe\\openssh-ssh-agent" : undefined;
}

/** Whether the shell reads nothing into a word, quoted or not, and no program takes it for an option. */
export function isPlainWord(word: string, platform = process.platform): boolean {
  return /^(?!-)[\p{L}\p{N}_.:@%+=,/-]*$/u.test(word) && !(platform === "win32" && word.includes("%"));
}
