import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";

const KEPT_IMAGES = 50;

/** A private folder for the screenshots of one session that were given no name. It keeps only the latest. */
export class ScratchImages {
  readonly #folder: string;
  readonly #paths: string[] = [];

  constructor(folder: string) {
    this.#folder = folder;
  }

  async reserve(name: string): Promise<string> {
    const path = join(this.#folder, name);
    this.#paths.push(path);
    const oldest = this.#paths.length > KEPT_IMAGES && this.#paths.shift();
    await (oldest ? rm(oldest, { force: true }) : mkdir(this.#folder, { recursive: true }));
    return path;
  }

  async close(): Promise<void> {
    await rm(this.#folder, { recursive: true, force: true });
  }
}
