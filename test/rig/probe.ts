import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { makeScratch, removeScratch, start } from "./programs.ts";
import { until } from "./until.ts";

const SCRIPT = fileURLToPath(new URL("../apps/probe.py", import.meta.url));

/** Places on the screen, which the app fills. */
export const PAD = { x: 0, y: 0, width: 400, height: 200 };
export const EDITOR = { x: 400, y: 350 };

export type Probe = Awaited<ReturnType<typeof startProbe>>;

/** An app that tells what it was given. `env` leads it to a display. */
export async function startProbe(env: NodeJS.ProcessEnv) {
  const folder = await makeScratch("probe");
  const quiet = { NO_AT_BRIDGE: "1", GSETTINGS_BACKEND: "memory", DBUS_SESSION_BUS_ADDRESS: "disabled:" };
  const app = start("/usr/bin/python3", [SCRIPT, folder], {
    env: { PATH: process.env.PATH, LANG: "C.UTF-8", HOME: folder, ...quiet, ...env },
  });
  const lines = async () => (await readFile(join(folder, "events"), "utf8")).trimEnd().split("\n");
  const ready = await until(async () => (await lines()).find((line) => line.startsWith("ready"))).catch(
    (cause) => {
      throw new Error(`The probe did not start: ${app.printed().stderr}`, { cause });
    },
  );
  return {
    app,
    isOnWayland: ready.includes("Wayland"),
    /** What has happened on its pad, its buttons and its keys since this call. */
    async events() {
      const { length } = await lines();
      return async () => (await lines()).slice(length).filter((line) => line !== "focused");
    },
    /** What it saves when `save` has pressed Ctrl+S. */
    async saved(save: () => Promise<unknown>): Promise<string> {
      const path = join(folder, "text");
      await rm(path, { force: true });
      await save();
      return (await until(() => readFile(path))).toString();
    },
    toggleDialog: () => app.child.kill("SIGUSR1"),
    async stop() {
      await app.stop();
      await removeScratch(folder);
    },
  };
}
