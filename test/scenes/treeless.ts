import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { locate } from "../rig/programs.ts";
import { application } from "../rig/session.ts";

const app = (name: string) => fileURLToPath(new URL(`../apps/${name}`, import.meta.url));
const UTF8 = ["--app-env", JSON.stringify({ LC_ALL: "C.UTF-8" })];

/** Flags of `connect` for apps that have no tree. Each shows these names as controls, and logs their use. */
export const terminalMenu = (log: string, names: string[], ...xterm: string[]) => [
  ...application(
    locate("xterm"),
    "-T",
    "Menu",
    ...xterm,
    "-e",
    locate("python3"),
    app("text-menu.py"),
    log,
    ...names,
  ),
  ...UTF8,
];
export const tkPanel = (log: string, names: string[]) => [
  ...application(locate("wish"), app("tk-panel.tcl"), log, ...names),
  ...UTF8,
];

/** The lines of such a log. Undefined until the app is ready. */
export async function logged(log: string): Promise<string[] | undefined> {
  const [ready, ...lines] = (await readFile(log, "utf8").catch(() => "")).split("\n");
  return ready ? lines.slice(0, -1) : undefined;
}
