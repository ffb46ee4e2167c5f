import type { WebSocket } from "@fastify/websocket";
import { onAbort, within } from "../async/abort.ts";
import type { Changes } from "../async/changes.ts";
import { messageOf, RdpError } from "../protocol/errors.ts";
import type { Deed } from "../session/activity.ts";
import { type ControlState, holds, notYours, type Person, shows } from "../session/control-state.ts";
import type { Session } from "../session/session.ts";
import { Hands } from "./hands.ts";
import { PageSocket } from "./page-socket.ts";
import { type Pass, viewOnlyRefusal } from "./passes.ts";
import { ScreenFeed } from "./screen-feed.ts";
import { statusFor } from "./status.ts";
import { CLOSE, type Input, type PageMessage, type Request } from "./wire/messages.ts";

/** What a visitor needs to know of the others. */
export interface Company {
  readonly session: Session;
  readonly changes: Changes;
  readonly announced: ControlState;
  readonly size: number;
}

/** How long handing back waits for the person's last keys, which an app that hangs would never take. */
const LAST_INPUT_MS = 5000;

/** One open page. Whatever it sends, it gets only what its pass and the state of control allow. */
export class Visitor {
  readonly person: Person;
  readonly pass: Pass;
  readonly page: PageSocket;
  readonly #company: Company;
  readonly #feed: ScreenFeed;
  readonly #toldDeeds = new WeakSet<Deed>();
  #toldStatus = "";
  #hands: Hands | undefined;
  #isVisible = true;

  constructor(company: Company, socket: WebSocket, pass: Pass, person: Person) {
    const { session } = company;
    this.person = person;
    this.pass = pass;
    this.#company = company;
    this.page = new PageSocket(socket, (message) =>
      this.#receive(message).catch((error) => this.page.complain(messageOf(error))),
    );
    this.#feed = new ScreenFeed(session, this.page);
    const stops = [
      company.changes.listen(() => this.#update()),
      session.gate.activity.changes.listen(() => this.#tell()),
      this.page.drains.listen(() => this.#tell()),
      onAbort(pass.ended, () => this.page.close(CLOSE.denied)),
    ];
    onAbort(this.page.closed, () => {
      for (const stop of stops) stop();
      this.#update();
      session.control.apply({ type: "leave", person });
    });
  }

  #update(): void {
    const { session } = this.#company;
    const { state } = session.control;
    const link =
      session.state.name === "connected" && !this.page.closed.aborted ? session.lastLink : undefined;
    const controlled = holds(state, this.person) ? link : undefined;
    if (controlled !== this.#hands?.link) {
      this.#hands?.close();
      this.#hands = controlled && new Hands(session, controlled, this.person, this.page);
    }
    this.#feed.follow(this.#isVisible && shows(state, this.person) ? link : undefined);
    this.#tell();
  }

  #tell(): void {
    if (this.page.isBacklogged) return;
    const { session, announced, size: viewers } = this.#company;
    const status = statusFor(session, {
      person: this.person,
      canControl: !this.pass.viewOnly,
      announced,
      viewers,
    });
    const told = JSON.stringify(status);
    if (told !== this.#toldStatus) this.page.send({ type: "status", status });
    this.#toldStatus = told;

    const deeds = session.gate.activity.list().filter((deed) => !this.#toldDeeds.has(deed));
    if (deeds.length > 0) this.page.send({ type: "deeds", deeds });
    for (const deed of deeds) this.#toldDeeds.add(deed);
  }

  async #receive(message: PageMessage): Promise<void> {
    switch (message.type) {
      case "beat":
        return;
      case "drawn":
        return this.#feed.drawn();
      case "visible":
        this.#isVisible = message.on;
        return this.#update();
      default:
        if (this.pass.viewOnly) throw viewOnlyRefusal();
        return this.#obey(message);
    }
  }

  async #obey(message: Request | Input): Promise<void> {
    const { person } = this;
    const { control, handoff, approvals, recording } = this.#company.session;
    switch (message.type) {
      case "take_over":
        return handoff.takeOver(person);
      case "approve":
      case "refuse":
        return approvals.answer(message.id, { approved: message.type === "approve", person });
      case "pause":
      case "resume":
        return control.apply({ type: message.type, by: "person" });
      case "private":
        if (!message.on) await this.#finishInput();
        return control.apply({ type: "set_private", person, on: message.on });
      case "record":
        return recording.answer(person, message.on);
      case "hand_back":
        await this.#finishInput();
        return handoff.handBack(person, message.note);
      case "decline":
        await this.#finishInput();
        return handoff.decline(person, message.note);
      default:
        if (!holds(control.state, person)) throw notYours(control.state);
        if (!this.#hands) throw new RdpError("disconnected", "The desktop is out of reach.", "Wait for it.");
        return this.#hands.take(message);
    }
  }

  async #finishInput(): Promise<void> {
    if (this.#hands) await within(LAST_INPUT_MS, this.#hands.done);
  }
}
