export interface Closable {
  close(): unknown;
}

/** Ends what was started, last first. */
export class Cleanup implements Closable {
  readonly #open: Closable[] = [];

  /** Runs a start of several steps, and unwinds the finished ones if a later one fails. */
  static async onFailure<T>(start: (cleanup: Cleanup) => Promise<T>): Promise<T> {
    const cleanup = new Cleanup();
    try {
      return await start(cleanup);
    } catch (error) {
      await cleanup.close().catch(() => {});
      throw error;
    }
  }

  use<T extends Closable>(resource: T): T {
    this.#open.push(resource);
    return resource;
  }

  /** Closes everything even if some of it fails, then throws the first failure. */
  async close(): Promise<void> {
    const failures: unknown[] = [];
    for (const resource of this.#open.splice(0).reverse()) {
      try {
        await resource.close();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}
