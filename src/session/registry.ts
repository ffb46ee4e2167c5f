import { join } from "node:path";
import { RdpError } from "../protocol/errors.ts";
import { newId } from "./ids.ts";
import type { Route } from "./route.ts";
import { Session } from "./session.ts";
import type { Started } from "./target.ts";

const MAX_SESSIONS = 200;

/** The sessions of one broker. */
export class SessionRegistry {
  readonly #sessions = new Map<string, Session>();
  readonly #runtimeFolder: string;
  #starting = 0;

  constructor(runtimeFolder: string) {
    this.#runtimeFolder = runtimeFolder;
  }

  list(): Session[] {
    return [...this.#sessions.values()];
  }

  /** Sessions that are open or on their way. */
  get count(): number {
    return this.#sessions.size + this.#starting;
  }

  get(id: string): Session {
    const session = this.#sessions.get(id);
    if (session) return session;
    throw new RdpError(
      "session_not_found",
      `There is no session ${JSON.stringify(id)}.`,
      "`rdp-cli sessions` lists the open ones; `rdp-cli connect` opens one.",
    );
  }

  async open(route: Route, start: (id: string) => Promise<Started>): Promise<Session> {
    if (this.count >= MAX_SESSIONS) {
      throw new RdpError(
        "limit_exceeded",
        `This broker already holds ${MAX_SESSIONS} sessions.`,
        "Disconnect some.",
      );
    }
    const id = newId("s", 6);
    this.#starting++;
    try {
      const session = new Session(id, route, await start(id), join(this.#runtimeFolder, id));
      this.#sessions.set(id, session);
      return session;
    } catch (error) {
      route.close();
      throw error;
    } finally {
      this.#starting--;
    }
  }

  /** Resolves to whether everything that the session started is known to be gone. */
  async close(session: Session, force: boolean, signal: AbortSignal): Promise<boolean> {
    const cleaned = await session.disconnect(force, signal);
    this.#sessions.delete(session.id);
    return cleaned;
  }
}
