import { abortable, bounded, pause } from "../async/abort.ts";
import type { Action, Dispatch, Layout } from "../desktop/desktop.ts";
import type { Point } from "../desktop/geometry.ts";
import { keysymsOfText } from "../desktop/keysyms.ts";
import type { Request } from "../perception/accessibility/bus.ts";
import type { Wanted } from "../perception/accessibility/crowds.ts";
import type { Inquiry } from "../perception/accessibility/inquiry.ts";
import { lineOf } from "../perception/accessibility/node.ts";
import { type Element, isInView, type Reading } from "../perception/element.ts";
import { type Hand, RESULT_MS, twinIn } from "../perception/operate/hand.ts";
import { sceneOf } from "../screen/scene.ts";
import { settle } from "../screen/settle.ts";
import { type ControlFlags, controlIn } from "./control-target.ts";
import type { InputContext } from "./define.ts";
import { perceptionOf, readTree, type Sight } from "./sight.ts";

const POLL_MS = 20;
const QUIET_MS = 40;
const REST_MS = 600;

/** The steps of one admitted input. The agent has control throughout, so Private is off. */
export class GatedHand implements Hand {
  readonly sight: Sight;
  latest: Reading = { elements: [], gaps: [], isPartial: false };
  hasSent = false;
  readonly #context: InputContext;
  readonly #dispatch: Dispatch;
  #wanted: Wanted = {};
  #target: Element | undefined;
  #layout: Layout | undefined;
  /** Whether the app may have yet to work through something that was sent. */
  #isPending = false;
  /** Whether `latest` was read after the last input, with no wait since. */
  #isCurrent = false;

  constructor(context: InputContext) {
    const { call, session, link, dispatch } = context;
    this.#context = context;
    this.sight = { session, link, caller: call.caller, signal: dispatch.signal };
    this.#dispatch = {
      ...dispatch,
      sending: () => {
        dispatch.sending();
        this.hasSent = true;
        this.#isPending = true;
        this.#isCurrent = false;
      },
    };
  }

  /** The control that some flags name. Of several with one name, those with these roles win. */
  async find(flags: ControlFlags, preferred?: string[]): Promise<Element> {
    const { desktop, token, follow } = this.#context;
    const [named, layout] = await Promise.all([
      controlIn(this.sight, token, flags, preferred),
      desktop.survey(this.sight.signal),
      follow(),
    ]);
    this.#layout = layout;
    this.latest = named.reading;
    this.#wanted = named.wanted;
    this.#target = named.element;
    return named.element;
  }

  async read(): Promise<Reading> {
    const { follow } = this.#context;
    if (this.#isPending) await bounded(RESULT_MS, this.sight.signal, (inTime) => this.#acknowledge(inTime));
    const [reading] = await Promise.all([
      readTree(this.sight, { ...this.#narrowed(), scope: "all" }),
      follow(),
    ]);
    this.latest = reading;
    this.#isCurrent = this.hasSent;
    return reading;
  }

  /** The focus mostly stays in its window, so that is asked while we find out whether it has. */
  async #acknowledge(signal: AbortSignal): Promise<void> {
    const { desktop } = this.#context;
    const before = this.#layout;
    const early = before && desktop.acknowledge(signal, before);
    early?.catch(() => {});
    const now = await desktop.survey(signal);
    this.#layout = now;
    await (early && before.focus?.window === now.focus?.window ? early : desktop.acknowledge(signal, now));
    this.#isPending = false;
  }

  /** Most of a spreadsheet's tree is cells, which matter only to scroll by or to choose from. */
  #narrowed(): Wanted {
    if (!this.#target) return { isSole: true };
    const twin = twinIn(this.latest, this.#target);
    if (!twin?.node || !isInView(twin) || twin.node.columns) return this.#wanted;
    const { cell } = lineOf(twin.node).find((each) => each.cell) ?? {};
    return { isSole: true, row: cell && (cell.row ?? 0) + 1, column: cell && cell.column + 1 };
  }

  async until<T>(test: (reading: Reading) => T | undefined | false, ms = RESULT_MS): Promise<T | undefined> {
    const known = this.#isCurrent && test(this.latest);
    if (known) return known;
    const deadline = performance.now() + ms;
    for (;;) {
      const isLast = performance.now() >= deadline;
      const result = test(await this.read());
      if (result || isLast) return result || undefined;
      await pause(POLL_MS, this.sight.signal);
    }
  }

  inquire(): Promise<Inquiry> {
    const { session, link, signal } = this.sight;
    return perceptionOf(session).tree(link).inquire(signal);
  }

  async rest(): Promise<void> {
    const { link, signal } = this.sight;
    this.#isCurrent = false;
    const rest = { quietMs: QUIET_MS, unchangedMs: QUIET_MS };
    await bounded(REST_MS, signal, async (inTime) => settle(link, await sceneOf(link, inTime), rest, inTime));
  }

  async check(at: Point): Promise<void> {
    this.#context.aim(at);
    await this.#dispatch.check?.();
  }

  perform(actions: Action[]): Promise<void> {
    const { desktop, aim } = this.#context;
    for (const action of actions) if (action.type === "move") aim(action.to);
    return desktop.perform(actions, this.#dispatch);
  }

  async type(text: string): Promise<void> {
    await this.#context.desktop.type(keysymsOfText(text), this.#dispatch, () => {});
  }

  async paste(text: string): Promise<void> {
    await this.#context.desktop.paste(text, this.#dispatch);
  }

  async request(request: Request, at: Point): Promise<unknown> {
    const [inquiry] = await Promise.all([this.inquire(), this.check(at)]);
    this.#dispatch.sending();
    const answer = await abortable(inquiry.ask(request), this.sight.signal);
    this.#dispatch.arrived();
    return answer;
  }
}
