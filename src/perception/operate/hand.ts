import type { Action } from "../../desktop/desktop.ts";
import type { Point } from "../../desktop/geometry.ts";
import { chord, clicks } from "../../desktop/gestures.ts";
import { parseChords } from "../../desktop/keysyms.ts";
import { RdpError } from "../../protocol/errors.ts";
import type { Request } from "../accessibility/bus.ts";
import type { Inquiry } from "../accessibility/inquiry.ts";
import { describe, type Element, type Reading } from "../element.ts";

/** How long an app that has taken some input may need to show the result in its tree. */
export const RESULT_MS = 2000;
/** A browser acknowledges input before its page, which may be busy, has seen it. */
export const PAGE_MS = 8000;

/** One input command's means to look, act and look again. All that it sends has passed the gate. */
export interface Hand {
  read(): Promise<Reading>;
  /** Reads until `test` gives something, starting with `latest` if that has just been read. After `ms` the result is undefined. */
  until<T>(test: (reading: Reading) => T | undefined | false, ms?: number): Promise<T | undefined>;
  readonly latest: Reading;
  /**
   * Lets later readings leave out the rest of this element's window. They are whole again once it has gone or
   * is scrolled away, or a pop-up is open that they do not tell of.
   */
  attendTo(element: Element): void;
  /** Reads once what has just opened has stopped moving. */
  readAtRest(): Promise<void>;
  inquire(): Promise<Inquiry>;
  /** Waits for the screen to come to rest. */
  rest(): Promise<void>;
  /** Throws if the screen is not as the sender saw it at a point. It passes once anything has been sent. */
  check(at: Point): Promise<void>;
  perform(actions: Action[]): Promise<void>;
  type(text: string): Promise<void>;
  paste(text: string): Promise<void>;
  /** Has the app itself do something at a point. */
  request(request: Request, at: Point): Promise<unknown>;
}

export function click(hand: Hand, at: Point): Promise<void> {
  return hand.perform(clicks(at, "left", 1));
}

export function press(hand: Hand, keys: string): Promise<void> {
  return hand.perform(parseChords(keys).flatMap((keysyms) => chord(keysyms)));
}

/** The same thing in another reading. */
export function twinIn({ elements }: Reading, { id }: Element): Element | undefined {
  return elements.find((element) => element.id === id);
}

/** Whether what it opens is in it, and in its tree as soon as it is on the screen. */
export function holdsItsPopup({ node }: Element): boolean {
  return !node?.isWeb && (node?.toolkit === "qt" || node?.toolkit === "other");
}

export const LOOK = "Take a snapshot to see what the app did.";

export function undelivered(reason: string, message: string, hint: string, details?: object): RdpError {
  return new RdpError("not_delivered", message, hint, { reason, ...details });
}

export function unfit(element: Element, deed: string): RdpError {
  return new RdpError(
    "unsupported",
    `The ${describe(element)} cannot be ${deed}.`,
    "`set-value` is for fields, `select` for lists, `check` for check boxes, and `click` for anything.",
  );
}
