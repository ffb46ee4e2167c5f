import { pause } from "../async/abort.ts";
import type { Wish } from "../perception/accessibility/tree.ts";
import type { Element, Reading } from "../perception/element.ts";
import { Perception } from "../perception/perception.ts";
import { numberIn, type Selector, theOne } from "../perception/selector.ts";
import type { Caller } from "../protocol/messages.ts";
import { sceneOf } from "../screen/scene.ts";
import type { Session } from "../session/session.ts";
import type { Link } from "../session/target.ts";
import { drawnTarget, type Found, type Look, matchesOf } from "./pixel-sight.ts";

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
  caller: Caller;
  signal: AbortSignal;
}

export function readTree({ session, link, signal }: Sight, wish: Wish): Promise<Reading> {
  return perceptionOf(session).tree(link).read(wish, signal);
}

/** A browser's tree follows its pixels by up to this long. */
const WEB_LAG_MS = 250;

/** The tree of a screen that has just come to rest. */
export async function readSettled(sight: Sight, scope: Wish["scope"]): Promise<Reading> {
  const start = performance.now();
  const reading = await readTree(sight, { scope });
  const due = sight.link.mirror.changedAt + WEB_LAG_MS;
  if (due <= start || !reading.elements.some(({ node }) => node?.isWeb)) return reading;
  await pause(due - performance.now(), sight.signal);
  return readTree(sight, { scope });
}

export function wishFor({ row, column }: Selector): Wish {
  return { scope: "all", row: numberIn(row), column: numberIn(column) };
}

export async function lookAt(sight: Sight, wish: Wish): Promise<Look> {
  const { link, signal } = sight;
  const [reading, scene] = await Promise.all([readTree(sight, wish), sceneOf(link, signal)]);
  return { reading, scene: { ...scene, windows: link.desktop.windows?.latest ?? [] } };
}

/** All that fits a selector, for `find`. */
export async function search(sight: Sight, selector: Selector): Promise<Found> {
  return matchesOf(sight, await lookAt(sight, wishFor(selector)), selector);
}

/** The one element that a selector names, for input. Otherwise `not_found` or `ambiguous`. */
export async function resolve(
  sight: Sight,
  selector: Selector,
): Promise<{ element: Element; reading: Reading }> {
  const look = await lookAt(sight, wishFor(selector));
  const element = await drawnTarget(sight, look, selector);
  return { element: element ?? theOne(look.reading, selector), reading: look.reading };
}
