import { fileURLToPath } from "node:url";

/** The packs that come with rdp-cli, beside `dist`. */
export const SHIPPED_PACKS = fileURLToPath(new URL("../packs", import.meta.url));

/** `@gedit` stands for the folder of the shipped pack of that name. */
export function withPackFolder(given: string): string {
  return given.replace(/^@(?=[\w-]+([/\\]|$))/, () => `${SHIPPED_PACKS}/`);
}
