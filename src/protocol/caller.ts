import type { Caller } from "./messages.ts";

// A local app starts with these and no others, so it never sees the API keys in an agent's environment.
const VARIABLES_THAT_MATTER =
  /^(PATH|HOME|USERPROFILE|USER|USERNAME|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|SSH_AUTH_SOCK|SSL_CERT_FILE|SYSTEMROOT|LOCALAPPDATA|PROGRAMFILES.*|RDPCLI_NOTIFY|RDPCLI_DATA_DIR)$/i;

export type Environment = Record<string, string | undefined>;

export function describeCaller(all: Environment = process.env): Caller {
  const env: Record<string, string> = {};
  for (const name of Object.keys(all)) {
    if (VARIABLES_THAT_MATTER.test(name)) env[name] = all[name] ?? "";
  }
  return { cwd: process.cwd(), umask: process.umask(), env };
}
