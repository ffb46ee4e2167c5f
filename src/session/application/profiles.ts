import { posix } from "node:path";
import { pathToFileURL } from "node:url";

/** Programs that, given the account's usual profile, hand their window to a copy that already runs. */
export interface Family {
  name: string;
  programs: RegExp;
  /** Matches an argument that chooses a profile. */
  ownProfile: RegExp;
  argumentsFor(folder: string): string[];
}

const FAMILIES: Family[] = [
  {
    name: "chromium",
    programs: /^(chromium|chrome|google-chrome|microsoft-edge|msedge|brave|vivaldi)(-|$)/,
    ownProfile: /^--?user-data-dir(=|$)/,
    argumentsFor: (folder) => [`--user-data-dir=${folder}`, "--no-first-run", "--no-default-browser-check"],
  },
  {
    name: "firefox",
    programs: /^(firefox|librewolf)(-|$)/,
    ownProfile: /^--?(p|profile|profilemanager)(=|$)/i,
    argumentsFor: (folder) => ["--no-remote", "--profile", folder],
  },
  {
    name: "libreoffice",
    programs: /^(libreoffice[\d.]*|soffice(\.bin)?|loffice|lo(writer|calc|impress|draw|base|math|web))$/,
    ownProfile: /^--?env:UserInstallation=/,
    argumentsFor: (folder) => [`-env:UserInstallation=${pathToFileURL(folder, { windows: false })}`],
  },
];

/** `paths` are a program's name and where that leads, since `x-www-browser` is a link to one of these. */
export function familyOf(...paths: string[]): Family | undefined {
  return FAMILIES.find(({ programs }) => paths.some((path) => programs.test(posix.basename(path))));
}
