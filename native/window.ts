import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { within } from "../src/async/abort.ts";
import type { Size } from "../src/desktop/geometry.ts";
import { messageOf } from "../src/protocol/errors.ts";
import { browsersOf, type Environment } from "./browsers.ts";

export interface WindowOptions {
  url: string;
  /** Made here, for the browser's profile and the file that holds the URL. */
  folder: string;
  size: Size;
  env: Environment;
}

export interface PageWindow {
  /** A window of its own, or a tab of the default browser. */
  kind: "window" | "browser";
  /** Resolves, to the cause, only if the browser fails. */
  failure: Promise<string>;
  /** Removes the file that holds the URL. */
  forgetUrl(): Promise<void>;
  close(): Promise<void>;
}

const EXIT_MS = 3000;
const CHROMIUM_FLAGS = [
  ...["--no-first-run", "--no-default-browser-check", "--password-store=basic", "--use-mock-keychain"],
  ...["--disable-background-networking", "--disable-component-update", "--disable-sync"],
  // Chromium refuses to run as root with its sandbox on. The second flag hides the warning that follows.
  ...(process.getuid?.() === 0 ? ["--no-sandbox", "--test-type"] : []),
];

/** Shows a URL, or says why that cannot be done. Any user can read a command line, so the URL goes by a file. */
export async function openWindow({ url, folder, size, env }: WindowOptions): Promise<PageWindow | string> {
  const { obstacle, chromiums, openers } = browsersOf(process.platform, env);
  if (obstacle) return obstacle;
  const chromium = chromiums.find((path) => existsSync(path));
  const program = chromium ?? openers.find((path) => existsSync(path));
  if (!program) return "No browser was found.";

  const file = join(folder, "open.html");
  await mkdir(folder, { mode: 0o700 });
  await writeFile(
    file,
    `<!doctype html><title>rdp-cli</title><meta http-equiv="refresh" content="0;url=${url}">`,
    { mode: 0o600 },
  );
  const ownWindow = [
    `--app=${pathToFileURL(file)}`,
    `--user-data-dir=${join(folder, "profile")}`,
    `--window-size=${size.width},${size.height}`,
    ...(env.DISPLAY || !env.WAYLAND_DISPLAY ? [] : ["--ozone-platform=wayland"]),
  ];
  const child = spawn(program, chromium ? [...CHROMIUM_FLAGS, ...ownWindow] : [file], {
    env,
    stdio: "ignore",
    detached: true,
  });
  const exit = once(child, "exit").then(
    // Explorer ends with 1 even when all is well.
    ([status]) =>
      status && !program.endsWith("explorer.exe")
        ? `${basename(program)} ended with status ${status}.`
        : undefined,
    (error) => `${basename(program)} did not start: ${messageOf(error)}`,
  );
  const remove = (): Promise<void> =>
    rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(() => {});
  if (chromium) exit.then(remove);

  return {
    kind: chromium ? "window" : "browser",
    failure: new Promise((resolve) => exit.then((cause) => cause && resolve(cause))),
    forgetUrl: () => rm(file, { force: true }),
    async close() {
      // The default browser has the person's other tabs in it.
      if (chromium && child.kill()) await within(EXIT_MS, exit);
      await remove();
    },
  };
}
