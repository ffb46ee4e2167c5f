import type { WebSocket } from "@fastify/websocket";
import { onAbort } from "../async/abort.ts";
import { Changes } from "../async/changes.ts";
import type { ControlState } from "../session/control-state.ts";
import type { Session } from "../session/session.ts";
import type { Pass } from "./passes.ts";
import { type Company, Visitor } from "./visitor.ts";
import { CLOSE } from "./wire/messages.ts";

const MAX_VIEWERS = 32;

/** The pages that are open on one session. */
export class Audience implements Company {
  readonly session: Session;
  /** Fires when anything that a page is told of may have changed. */
  readonly changes = new Changes();
  readonly #visitors = new Map<string, Visitor>();
  #announced: ControlState;
  #arrivals = 0;

  constructor(session: Session) {
    this.session = session;
    this.#announced = session.control.state;
    session.changes.listen(() => this.changes.notify());
    session.handoff.changes.listen(() => this.changes.notify());
    session.approvals.changes.listen(() => this.changes.notify());
    session.recording.changes.listen(() => this.changes.notify());
    session.control.changes.listen(() => this.#announce());
  }

  /** Lags behind the session until the agent's last event has landed and the display knows of Private. */
  get announced(): ControlState {
    return this.#announced;
  }

  get size(): number {
    return this.#visitors.size;
  }

  /** Whether a page is open that could take over: any, or one with this pass. */
  hasHelper(pass?: Pass): boolean {
    return [...this.#visitors.values()].some((visitor) =>
      pass ? visitor.pass === pass : !visitor.pass.viewOnly,
    );
  }

  /** A page makes up its `key` and keeps it across reloads, which is how a person is known again. */
  admit(socket: WebSocket, pass: Pass, key: string): void {
    const id = `${pass.id} ${key}`;
    const earlier = this.#visitors.get(id);
    earlier?.page.close(CLOSE.replaced);
    if (this.size >= MAX_VIEWERS) {
      socket.close(CLOSE.full);
      return;
    }

    const { state } = this.session.control;
    const known = "person" in state && state.person.id === id ? state.person : earlier?.person;
    const visitor = new Visitor(
      this,
      socket,
      pass,
      known ?? { id, name: pass.name ?? `Viewer ${++this.#arrivals}` },
    );
    this.#visitors.set(id, visitor);
    onAbort(visitor.page.closed, () => {
      this.#visitors.delete(id);
      this.changes.notify();
    });
    this.changes.notify();
  }

  close(): void {
    for (const { page } of this.#visitors.values()) page.close(CLOSE.sessionClosed);
  }

  async #announce(): Promise<void> {
    const { control, gate, privacy } = this.session;
    const { state } = control;
    this.changes.notify();
    await Promise.all([gate.handedOver, privacy.written]);
    if (state !== control.state) return;
    this.#announced = state;
    this.changes.notify();
  }
}
