import { pause } from "../async/abort.ts";
import type { Wish } from "../perception/accessibility/tree.ts";
import type { Element, Reading } from "../perception/element.ts";
import { Perception } from "../perception/perception.ts";
import { numberIn, type Selector, theOne } from "../perception/selector.ts";
import { isSettledBy, soleName } from "../perception/skim.ts";
import type { Caller } from "../protocol/messages.ts";
import { sceneOf } from "../screen/scene.ts";
import type { Session } from "../session/session.ts";
import type { Link } from "../session/target.ts";
import { drawnTarget, type Found, type Look, matchesOf } from "./pixel-sight.ts";

const perceptions = new WeakMap<Session, Perception>();

export function perceptionOf(session: Session): Perception {
  return perceptions.getOrInsertComputed(
    session,
    () => new Perception((signal) => session.route.host(signal)),
  );
}

/** The means to look at a screen. Whoever makes one has seen to it that Private is off. */
export interface Sight {
  session: Session;
  link: Link;
  caller: Caller;
  signal: AbortSignal;
  /** Whether a search is only after its match, and has no use for the rest of the tree. */
  maySkim?: boolean;
}

/** Runs a job that looks at the screen for the agent, unless Private is on. */
export function withSight<T>(
  session: Session,
  { caller, signal }: Pick<Sight, "caller" | "signal">,
  job: (sight: Sight) => Promise<T>,
): Promise<T> {
  return session.look(signal, (link, allowed) => job({ session, link, caller, signal: allowed }));
}

/** A browser's tree follows its pixels by up to this long. */
const WEB_LAG_MS = 250;
const WEB_REREADS = 2;

/** The tree as it is after something that happened at `after`, by default the last input. */
export async function readTree(
  { session, link, signal }: Sight,
  wish: Wish,
  after = session.gate.lastInputAt,
): Promise<Reading> {
  const tree = perceptionOf(session).tree(link);
  const due = after === undefined ? 0 : after + WEB_LAG_MS;
  const isEarly = performance.now() < due;
  const reading = await tree.read(wish, signal);
  if (!isEarly || !reading.elements.some(({ node }) => node?.isWeb)) return reading;
  await pause(Math.max(0, due - performance.now()), signal);
  // It comes in instalments.
  let [earlier, later] = [reading, await tree.read(wish, signal)];
  for (let left = WEB_REREADS; left > 0 && gistOf(earlier) !== gistOf(later); left--) {
    await pause(WEB_LAG_MS, signal);
    [earlier, later] = [later, await tree.read(wish, signal)];
  }
  return later;
}

/** The tree of a screen that has just come to rest. */
export function readSettled(sight: Sight, scope: Wish["scope"]): Promise<Reading> {
  return readTree(sight, { scope }, sight.link.mirror.changedAt);
}

function gistOf({ elements }: Reading): string {
  return elements.map(({ id }) => id).join();
}

export function wishFor({ row, column }: Selector): Wish {
  return { scope: "all", row: numberIn(row), column: numberIn(column) };
}

export async function lookAt(sight: Sight, wish: Wish): Promise<Look> {
  const { link, signal } = sight;
  const [reading, scene] = await Promise.all([readTree(sight, wish), sceneOf(link, signal)]);
  return { reading, scene: { ...scene, windows: link.desktop.windows?.latest ?? [] } };
}

/** A search by name alone skims what is out of view, and reads all of it only if that leaves any doubt. */
async function lookFor(sight: Sight, selector: Selector): Promise<Look> {
  const wish = wishFor(selector);
  const look = await lookAt(sight, { ...wish, sought: sight.maySkim ? soleName(selector) : undefined });
  return look.reading.isSkimmed && !isSettledBy(look.reading, selector) ? lookAt(sight, wish) : look;
}

/** All that fits a selector, for `find`. */
export async function search(sight: Sight, selector: Selector): Promise<Found> {
  return matchesOf(sight, await lookFor(sight, selector), selector);
}

/** The one element that a selector names, for input. Otherwise `not_found` or `ambiguous`. */
export async function resolve(
  sight: Sight,
  selector: Selector,
): Promise<{ element: Element; reading: Reading }> {
  const look = await lookFor(sight, selector);
  const element = await drawnTarget(sight, look, selector);
  return { element: element ?? theOne(look.reading, selector), reading: look.reading };
}
