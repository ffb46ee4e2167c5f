import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { requireLinux } from "../../host/local/linux-only.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Caller } from "../../protocol/messages.ts";

export interface FreeRdp {
  path: string;
  major: 2 | 3;
}

const VERSION_MS = 5000;

/** Finds the programs that RDP needs on this machine, or says what to install. */
export async function findFreeRdp({ env }: Caller): Promise<FreeRdp> {
  requireLinux("--protocol rdp", "Use --protocol vnc or x11, or run rdp-cli on Linux.");
  const folders = (env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const find = (...names: string[]): string | undefined =>
    folders.flatMap((folder) => names.map((name) => join(folder, name))).find(existsSync);
  const path = find("xfreerdp3", "xfreerdp");
  const hasXvfb = Boolean(find("Xvfb"));
  if (path && hasXvfb) return { path, major: await majorOf(path) };
  const missing = [
    ...(path ? [] : [["FreeRDP (xfreerdp3 or xfreerdp)", "freerdp3-x11 or freerdp2-x11"]]),
    ...(hasXvfb ? [] : [["Xvfb", "xvfb"]]),
  ];
  throw new RdpError(
    "unsupported",
    `--protocol rdp needs ${missing.map(([program]) => program).join(" and ")} on this machine's PATH.`,
    `On Debian and Ubuntu, install ${missing.map(([, name]) => name).join(", and ")}. The host needs nothing.`,
    { reason: "program_missing" },
  );
}

/** Some systems call either of them xfreerdp. Without a display, FreeRDP 2 will not even give its version. */
function majorOf(path: string): Promise<FreeRdp["major"]> {
  return new Promise((resolve) => {
    execFile(path, ["/version"], { env: { HOME: "/nonexistent" }, timeout: VERSION_MS }, (_error, printed) =>
      resolve(Number(/ version .*?(\d+)\.\d/.exec(printed)?.[1]) >= 3 ? 3 : 2),
    );
  });
}
