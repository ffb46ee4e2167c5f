import type { Caller } from "./messages.ts";

// A local app starts with these and no others, so it never sees the API keys in an agent's environment.
const VARIABLES_THAT_MATTER =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_\w+|XDG_\w+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|SSH_AUTH_SOCK|SSL_CERT_FILE|RDPCLI_NOTIFY|RDPCLI_DATA_DIR)$/i;
const WINDOWS_VARIABLES =
  /^(USERPROFILE|USERNAME|SYSTEMROOT|(LOCAL)?APPDATA|PROGRAM(FILES.*|DATA)|COMSPEC|PATHEXT)$/i;

export type Environment = Record<string, string | undefined>;

export function describeCaller(all: Environment = process.env, platform = process.platform): Caller {
  const isWindows = platform === "win32";
  // cmd.exe would look for a program in the working folder first, where an agent may have downloaded one.
  const env: Record<string, string> = isWindows ? { NODEFAULTCURRENTDIRECTORYINEXEPATH: "1" } : {};
  for (const name of Object.keys(all)) {
    // Windows spells its variables in any case.
    if (VARIABLES_THAT_MATTER.test(name) || (isWindows && WINDOWS_VARIABLES.test(name)))
      env[isWindows ? name.toUpperCase() : name] = all[name] ?? "";
  }
  // Windows has a umask of 0 and calls every file 0666, which would open each upload to all of the host's users.
  return { cwd: process.cwd(), umask: isWindows ? 0o022 : process.umask(), env };
}
