import { RdpError } from "../../protocol/errors.ts";
import { MENU_ITEMS, PASSIVE } from "../accessibility/roles.ts";
import { ancestorsOf, type Element, isInView, type Reading } from "../element.ts";
import { SAME } from "../names.ts";
import { matching, type Selector, theOne } from "../selector.ts";
import { click, type Hand, holdsItsPopup, press } from "./hand.ts";
import { reach } from "./reach.ts";

const MAX_OPEN = 5;

/** Clicks along a path of menus. If it goes astray, it closes what it has opened. */
export async function followMenu(
  hand: Hand,
  path: string[],
  { window, nth }: Pick<Selector, "window" | "nth">,
): Promise<void> {
  await hand.read();
  // A click on the button of a menu that is open would close it.
  const open = only(hand.latest, (element) => isInPopup(element) && isInView(element));
  if (!fits(open, { name: path[0] }))
    await closeMenus(
      hand,
      only(hand.latest, (element) => !isInPopup(element)),
      MAX_OPEN,
    );
  const start = hand.latest;
  const scope = new Set(matching(start.elements, { window }).map(({ element }) => element));
  const ofRole = (test: (role: string) => boolean): Reading =>
    only(start, (element) => scope.has(element) && test(element.role));
  const inMenus = ofRole((role) => MENU_ITEMS.has(role));
  const top = { name: path[0], nth };
  // Without a menu bar, a menu hangs from a button.
  let item = theOne(
    fits(inMenus, top) ? inMenus : ofRole((role) => role === "button" || MENU_ITEMS.has(role)),
    top,
  );
  let opened = 0;
  if (MENU_ITEMS.has(item.role) && holdsItsPopup(item)) hand.attendTo(item);

  try {
    for (const name of path.slice(1)) {
      const holder = item;
      const known = idsInView(start).union(idsInView(hand.latest));
      const itemsIn = (reading: Reading): Reading =>
        only(
          reading,
          (element) =>
            !PASSIVE.has(element.role) &&
            (ancestorsOf(element).some(({ id }) => id === holder.id) || isFresh(element, known)),
        );
      if (!itemsIn(hand.latest).elements.some(isInView)) {
        await click(hand, (await reach(hand, holder)).point);
        opened++;
        await hand.until((reading) => itemsIn(reading).elements.some(isInView));
        await hand.readAtRest();
        await hand.until((reading) => fits(itemsIn(reading), { name }), 500);
      }
      item = theOne(itemsIn(hand.latest), { name });
    }
    await click(hand, (await reach(hand, item)).point);
  } catch (error) {
    if (error instanceof RdpError && ["not_found", "ambiguous", "not_delivered"].includes(error.code))
      await closeMenus(hand, start, opened);
    throw error;
  }
}

/** One Escape too many would close the dialog behind, so each is for a menu that is seen to be open. */
export async function closeMenus(hand: Hand, before: Reading, most: number): Promise<void> {
  const known = idsInView(before);
  const openIn = ({ elements }: Reading): number =>
    elements.filter((element) => isInMenu(element) && isFresh(element, known)).length;
  for (let left = most; left > 0 && openIn(hand.latest) > 0; left--) {
    const open = openIn(hand.latest);
    await press(hand, "Escape");
    await hand.until((reading) => openIn(reading) !== open);
  }
}

function isInMenu(element: Element): boolean {
  return MENU_ITEMS.has(element.role) || element.role === "option" || isInPopup(element);
}

function isInPopup({ node }: Element): boolean {
  return node?.isInPopup ?? false;
}

function idsInView({ elements }: Reading): Set<string> {
  return new Set(elements.filter((element) => !element.states.includes("offscreen")).map(({ id }) => id));
}

function isFresh(element: Element, known: Set<string>): boolean {
  return isInView(element) && !known.has(element.id);
}

export function only(reading: Reading, test: (element: Element) => boolean): Reading {
  const elements = reading.elements.filter(test);
  const isPartial = elements.some(({ node }) => node?.parent?.total !== undefined);
  return { elements, gaps: [], isPartial };
}

function fits({ elements }: Reading, selector: { name?: string }): boolean {
  return matching(elements, selector, SAME).length > 0;
}
