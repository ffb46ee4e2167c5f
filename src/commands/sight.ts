import type { Wish } from "../perception/accessibility/tree.ts";
import type { Element, Match, Reading } from "../perception/element.ts";
import { Perception } from "../perception/perception.ts";
import { matching, numberIn, type Selector, theOne } from "../perception/selector.ts";
import type { Session } from "../session/session.ts";
import type { Link } from "../session/target.ts";

const perceptions = new WeakMap<Session, Perception>();

export function perceptionOf(session: Session): Perception {
  const perception = perceptions.get(session) ?? new Perception((signal) => session.route.host(signal));
  perceptions.set(session, perception);
  return perception;
}

/** The means to look at a screen. Whoever makes one has seen to it that Private is off. */
export interface Sight {
  session: Session;
  link: Link;
  signal: AbortSignal;
}

export function readTree({ session, link, signal }: Sight, wish: Wish): Promise<Reading> {
  return perceptionOf(session).tree(link).read(wish, signal);
}

export function wishFor({ row, column }: Selector): Wish {
  return { scope: "all", row: numberIn(row), column: numberIn(column) };
}

/** All that fits a selector, for `find`. */
export async function search(
  sight: Sight,
  selector: Selector,
): Promise<{ matches: Match[]; reading: Reading }> {
  const reading = await readTree(sight, wishFor(selector));
  return { matches: matching(reading.elements, selector), reading };
}

/** The one element that a selector names, for input. Otherwise `not_found` or `ambiguous`. */
export async function resolve(
  sight: Sight,
  selector: Selector,
): Promise<{ element: Element; reading: Reading }> {
  const reading = await readTree(sight, wishFor(selector));
  return { element: theOne(reading, selector), reading };
}
