import { onAbort, pause } from "../async/abort.ts";
import { Changes } from "../async/changes.ts";
import { Cleanup } from "../async/cleanup.ts";
import { Queue } from "../async/queue.ts";
import type { Desktop } from "../desktop/desktop.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import { Mirror } from "../screen/mirror.ts";
import { Control } from "./control.ts";
import type { ControlState } from "./control-state.ts";
import { InputGate } from "./gate.ts";
import { Handoff } from "./handoff.ts";
import { Privacy } from "./privacy.ts";
import type { Route } from "./route.ts";
import { ScratchImages } from "./scratch-images.ts";
import type { SessionFiles } from "./session-files.ts";
import type { Link, Started, Target } from "./target.ts";

export type State = { name: "connected" } | { name: "reconnecting" | "ended"; reason: string };

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const ATTEMPT_MS = 20_000;

/** One desktop in use: its link, which it keeps up, and the gate that its input passes. */
export class Session {
  readonly id: string;
  readonly route: Route;
  readonly target: Target;
  /** Fires when `state` or `lastLink` may have changed. */
  readonly changes = new Changes();
  readonly control = new Control();
  readonly privacy = new Privacy(this.control);
  readonly gate: InputGate = new InputGate(this, this.control);
  readonly handoff = new Handoff(this.control);
  /** What lives as long as the session does. */
  readonly cleanup = new Cleanup();
  /** Each says why a disconnect without `force` would cut something short, if it would. */
  readonly objections = new Set<() => RdpError | undefined>();
  readonly images: ScratchImages;
  /** Whether the agent may start programs of its own choosing. */
  allowsExec = false;
  readonly files: SessionFiles;
  readonly #closing = new AbortController();
  /** Fires, with the error to report, when the session is disconnected. */
  readonly closing = this.#closing.signal;
  /** Attaching and ending take turns. */
  readonly #turns = new Queue();
  #link: Link;
  /** Why the desktop is gone for good. */
  #gone: string | undefined;
  #lastFailure: string | undefined;

  constructor(id: string, route: Route, { target, desktop, mirror, files }: Started, scratchFolder: string) {
    this.id = id;
    this.route = route;
    this.target = target;
    this.images = this.cleanup.use(new ScratchImages(scratchFolder));
    this.files = this.cleanup.use(files);
    this.objections.add(() => files.objection());
    this.#link = { serial: 1, desktop, mirror };
    this.#watch();
    target.apps.changes.listen(() => this.changes.notify());
    this.objections.add(() => personAtWork(this.control.state));
  }

  get state(): State {
    const { desktop } = this.#link;
    const ending = this.target.ending(desktop) ?? this.#gone;
    if (ending) return { name: "ended", reason: ending };
    if (!desktop.closed.aborted) return { name: "connected" };
    return { name: "reconnecting", reason: this.#lastFailure ?? messageOf(desktop.closed.reason) };
  }

  /** The last link, which may be dead. For facts about it, not for use. */
  get lastLink(): Link {
    return this.#link;
  }

  /** A live link, made anew if need be. */
  async link(signal: AbortSignal): Promise<Link> {
    if (this.state.name === "reconnecting") await this.#turns.run(() => this.#restore(signal), signal);
    const { state } = this;
    if (state.name === "connected") return this.#link;
    throw state.name === "ended"
      ? new RdpError(
          "disconnected",
          `The session has ended. ${state.reason}`,
          "Disconnect it, and connect again.",
        )
      : new RdpError(
          "disconnected",
          `The desktop is out of reach. ${state.reason}`,
          "rdp-cli keeps trying; `status` shows when it is back.",
        );
  }

  /** Whatever shows the agent pixels, titles or the clipboard is read in here, so that Private withholds it. */
  look<T>(signal: AbortSignal, read: (link: Link, signal: AbortSignal) => Promise<T>): Promise<T> {
    return this.privacy.guard(signal, async (allowed) => read(await this.link(allowed), allowed));
  }

  /** Like `look`, but an app's end is no failure while its display is still there to be seen. */
  lookToTheEnd<T>(signal: AbortSignal, read: (link: Link, signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.#link.desktop.closed.aborted) return this.look(signal, read);
    return this.privacy.guard(signal, (allowed) => read(this.#link, allowed));
  }

  async reconnect(signal: AbortSignal): Promise<void> {
    const remake = async (): Promise<void> => {
      await this.#link.desktop.close();
      // A forwarded app would die with its SSH connection, so that one is kept.
      if (this.target.facts.survivesLinkLoss) this.route.drop();
      await this.#restore(signal);
    };
    if (this.state.name !== "ended") await this.#turns.run(remake, signal);
    await this.link(signal);
  }

  /** Resolves to whether everything that the session started is known to be gone. Only `force` settles for less. */
  async disconnect(force: boolean, signal: AbortSignal): Promise<boolean> {
    for (const object of force ? [] : this.objections) {
      const objection = object();
      if (objection) throw objection;
    }
    if (!force && this.target.apps.list.length > 0 && this.state.name !== "ended") {
      // Asking would put a question on a screen that the agent may not see.
      await this.privacy.guard(signal, (allowed) =>
        this.gate.inTurn(allowed, ({ desktop }) => this.target.apps.askAllToEnd(desktop, allowed)),
      );
    }
    return this.#turns.run(async () => {
      this.#gone ??= "It was disconnected.";
      this.#closing.abort(new RdpError("disconnected", "The session was disconnected.", "Connect again."));
      this.changes.notify();
      await this.cleanup.close();
      await this.#link.desktop.close();
      const cleaned = await this.target.end(signal).then(
        () => true,
        (error) => {
          if (force) return false;
          const { code, message } = RdpError.from(error);
          throw new RdpError(code, message, "Try again, or forget the session with --force.");
        },
      );
      this.route.close();
      return cleaned;
    }, signal);
  }

  /** Called with each new link. */
  #watch(): void {
    const { desktop } = this.#link;
    this.privacy.adopt(desktop.privacy);
    desktop.windows?.changes.listen(() => this.changes.notify());
    onAbort(desktop.closed, () =>
      queueMicrotask(() => {
        this.changes.notify();
        this.#keepTrying(desktop);
      }),
    );
  }

  async #keepTrying(lost: Desktop): Promise<void> {
    const { signal: closing } = this.#closing;
    for (
      let wait = FIRST_RETRY_MS;
      this.#link.desktop === lost && !closing.aborted;
      wait = Math.min(wait * 2, LONGEST_RETRY_MS)
    ) {
      const failure = await this.#turns.run(() => this.#restore(AbortSignal.timeout(ATTEMPT_MS)));
      // A login that is refused again and again gets an address banned.
      if (this.state.name !== "reconnecting" || /^(auth|host_key)_/.test(failure?.code ?? "")) return;
      await pause(wait);
    }
  }

  /** One try to attach again. Resolves to why it failed. */
  async #restore(signal: AbortSignal): Promise<RdpError | undefined> {
    if (this.state.name !== "reconnecting") return undefined;
    try {
      await this.target.apps.reach(signal);
      const desktop = await this.target.attach(signal);
      this.#link = { serial: this.#link.serial + 1, desktop, mirror: new Mirror(desktop.pixels) };
      this.#watch();
      this.#lastFailure = undefined;
      return undefined;
    } catch (cause) {
      const error = RdpError.from(cause);
      this.#lastFailure = error.message;
      if (error.code.startsWith("display_")) this.#gone = `Display ${this.target.facts.display} is gone.`;
      return error;
    } finally {
      this.changes.notify();
    }
  }
}

/** Someone whose page is reloading has as much to lose as they had a moment ago. */
function personAtWork(state: ControlState): RdpError | undefined {
  if (!("person" in state)) return undefined;
  const message =
    state.name === "human" ? "A person has control." : "A person has left without handing back.";
  return new RdpError("busy", message, "Wait until they hand back, or use --force.");
}
