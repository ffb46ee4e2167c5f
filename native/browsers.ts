import { posix, win32 } from "node:path";

export type Environment = Record<string, string>;

/** How one operating system shows a page. */
export interface Browsers {
  /** Why nothing can be shown, if that is so. */
  obstacle?: string;
  /** Where a browser of the Chromium family may be, since those can open a window without a frame. */
  chromiums: string[];
  /** Where the program may be that gives a file to the default browser. */
  openers: string[];
}

const LINUX_NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "microsoft-edge",
  "brave-browser",
];
const MAC_NAMES = ["Google Chrome", "Chromium", "Microsoft Edge", "Brave Browser"];
const WINDOWS_PATHS = [
  "Google/Chrome/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
  "BraveSoftware/Brave-Browser/Application/brave.exe",
];

export function browsersOf(platform: NodeJS.Platform, env: Environment): Browsers {
  if (platform === "win32") {
    const variable = (name: string): string[] => (env[name] ? [env[name]] : []);
    const folders = ["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"].flatMap(variable);
    return {
      chromiums: WINDOWS_PATHS.flatMap((path) => folders.map((folder) => win32.join(folder, path))),
      openers: variable("SYSTEMROOT").map((folder) => win32.join(folder, "explorer.exe")),
    };
  }
  if (platform === "darwin") {
    const folders = ["/Applications", ...(env.HOME ? [posix.join(env.HOME, "Applications")] : [])];
    return {
      chromiums: MAC_NAMES.flatMap((name) =>
        folders.map((folder) => `${folder}/${name}.app/Contents/MacOS/${name}`),
      ),
      openers: ["/usr/bin/open"],
    };
  }
  const folders = (env.PATH ?? "").split(":").filter(posix.isAbsolute);
  const onPath = (name: string): string[] => folders.map((folder) => posix.join(folder, name));
  return {
    obstacle:
      env.DISPLAY || env.WAYLAND_DISPLAY ? undefined : "There is no display here to open a window on.",
    chromiums: LINUX_NAMES.flatMap(onPath),
    openers: onPath("xdg-open"),
  };
}
