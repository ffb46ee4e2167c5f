import { onAbort } from "../async/abort.ts";
import type { Action, Desktop, Dispatch } from "../desktop/desktop.ts";
import { keysymOfCharacter } from "../desktop/keysyms.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import { enterText } from "../screen/enter-text.ts";
import { isPrivate, type Person } from "../session/control-state.ts";
import type { Session } from "../session/session.ts";
import type { Link } from "../session/target.ts";
import { actionsFor, NOTHING_HELD } from "./held.ts";
import type { PageSocket } from "./page-socket.ts";
import type { Input } from "./wire/messages.ts";
import { witnesses } from "./witness.ts";

const MAX_WAITING = 1000;
const MAX_WAITING_TEXT = 4 * 1024 * 1024;
/** Inputs that leave in one write. Each may need one of the few spare keycodes. */
const BATCH = 12;
/** A copy on the desktop counts as the person's own if it comes this soon after their key or click. */
const OWN_COPY_MS = 2000;

/** One person's input, for as long as they have control over one link. None of it is logged. */
export class Hands {
  readonly link: Link;
  readonly #session: Session;
  readonly #person: Person;
  readonly #page: PageSocket;
  readonly #closing = new AbortController();
  readonly #waiting: Input[] = [];
  /** Of the waiting input, what came while its person was being recorded. */
  readonly #recordable = new WeakSet<Input>();
  #held = NOTHING_HELD;
  #working: Promise<void> | undefined;
  #pressedAt = Number.NEGATIVE_INFINITY;

  constructor(session: Session, link: Link, person: Person, page: PageSocket) {
    this.link = link;
    this.#session = session;
    this.#person = person;
    this.#page = page;
    const copied = (): void => {
      if (performance.now() - this.#pressedAt > OWN_COPY_MS) return;
      // One press brings one copy, whatever the app does.
      this.#pressedAt = Number.NEGATIVE_INFINITY;
      this.#sendClipboard().catch((error) => this.#report(error));
    };
    // A display that cannot tell of copies leaves the person the page's Copy button.
    link.desktop.followCopies(copied).then(
      (stop) => onAbort(this.#closing.signal, stop),
      () => {},
    );
  }

  /** Resolves when all input so far has been sent, or has failed. */
  get done(): Promise<void> {
    return this.#working ?? Promise.resolve();
  }

  take(input: Input): void {
    const waiting = this.#waiting;
    // Of motion that has had to wait, only the end matters; but a press must stay where it was made.
    if (isSameHold(waiting.at(-2), input) && isSameHold(waiting.at(-1), input)) waiting.pop();
    const text = waiting.reduce((sum, one) => sum + ("text" in one ? one.text.length : 0), 0);
    if (waiting.length >= MAX_WAITING || text > MAX_WAITING_TEXT)
      throw new RdpError(
        "busy",
        "The desktop is not keeping up, so some input was dropped.",
        "Wait a moment.",
      );
    if (this.#session.recording.includes(this.#person)) this.#recordable.add(input);
    waiting.push(input);
    this.#working ??= this.#work();
  }

  /** Drops what has not been sent. The gate lets go of what is held. */
  close(): void {
    this.#closing.abort();
  }

  async #work(): Promise<void> {
    try {
      while (this.#waiting.length > 0) {
        await this.#session.gate.asPerson(this.#person, this.#closing.signal, (desktop, dispatch) =>
          this.#sendNext(desktop, dispatch).catch(async (error) => {
            this.#held = NOTHING_HELD;
            await desktop.release();
            throw error;
          }),
        );
      }
    } catch (error) {
      // What followed was meant for the screen that the failed input would have made.
      this.#waiting.length = 0;
      this.#report(error);
    } finally {
      this.#working = undefined;
    }
  }

  /** A recording sees one input at a time. */
  #sendNext(desktop: Desktop, dispatch: Dispatch): Promise<void> {
    const [witness, [input], held] = [witnesses.get(this.#session), this.#waiting, this.#held];
    if (!witness || !input) return this.#sendSome(desktop, dispatch, BATCH);
    const send = (): Promise<void> => this.#sendSome(desktop, dispatch, 1);
    if (this.#recordable.has(input) && !isPrivate(this.#session.control.state))
      return witness.see(input, held, send);
    if (isDeed(input)) witness.miss();
    return send();
  }

  async #sendSome(desktop: Desktop, dispatch: Dispatch, most: number): Promise<void> {
    const actions: Action[] = [];
    let last: Input | undefined;
    for (let count = 0; count < most && (!last || "keys" in last); count++) {
      last = this.#waiting.shift();
      if (!last) break;
      last = orAsText(last, desktop);
      const step = actionsFor(this.#held, last);
      actions.push(...step.actions);
      this.#held = step.held;
    }
    if (actions.some(({ type }) => type === "key" || type === "button")) this.#pressedAt = performance.now();
    if (actions.length > 0) await desktop.perform(actions, dispatch);

    if (last?.type === "text") await enterText(this.link, last.text, dispatch, () => {});
    if (last?.type === "copy") await this.#sendClipboard();
    if (last?.type === "paste") {
      // A paste changes the clipboard too. That is no copy, and the news of it must pass before the next key.
      this.#pressedAt = Number.NEGATIVE_INFINITY;
      await desktop.paste(last.text, dispatch);
      await this.link.mirror.current(dispatch.signal);
    }
  }

  async #sendClipboard(): Promise<void> {
    const text = await this.link.desktop.readClipboard(this.#closing.signal);
    if (!this.#page.isBacklogged) this.#page.send({ type: "copied", text: text ?? null });
  }

  #report(error: unknown): void {
    if (!this.#closing.signal.aborted) this.#page.complain(messageOf(error));
  }
}

/** A character that the desktop has no key for still gets there as text. */
function orAsText(input: Input, desktop: Desktop): Input {
  if (input.type !== "keys" || input.keys.length > 0 || !input.chord || [...input.chord].length > 1)
    return input;
  return desktop.hasKey?.(keysymOfCharacter(input.chord)) === false
    ? { type: "text", text: input.chord }
    : input;
}

/** Whether it does more than move the pointer or a modifier. */
function isDeed(input: Input): boolean {
  if (input.type === "pointer") return input.buttons.length > 0;
  if (input.type === "keys") return input.chord !== undefined || input.keys.includes("space");
  return input.type !== "release" && input.type !== "copy";
}

function isSameHold(earlier: Input | undefined, input: Input): boolean {
  if (earlier?.type !== "pointer" || input.type !== "pointer") return false;
  return `${earlier.keys} ${earlier.buttons}` === `${input.keys} ${input.buttons}`;
}
