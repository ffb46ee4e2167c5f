import type { Request } from "./bus.ts";
import { CROWD } from "./crowds.ts";
import { ABOUT, addressesIn, type Inquiry, method, property } from "./inquiry.ts";
import { type Address, has } from "./node.ts";
import { COLLECTIONS, roleOf } from "./roles.ts";

/** Any rule but the one that matches all would have the app go through every cell of a huge table. */
const EVERYTHING = [[0, 0], 1, [], 1, [0, 0, 0, 0], 1, [], 1, false];
const IN_ORDER = 1;
const MAX_OBJECTS = 600;

/** Asks for the first objects of all that one holds, at any depth. */
export function listingOf(root: Address, most: number): Request {
  return method(root, "Collection", "GetMatches", "(aiia{ss}iaiiasib)uib", EVERYTHING, IN_ORDER, most, true);
}

/**
 * Asks ahead what a first walk will ask, in three round trips where that would take two for every level.
 * Only GTK 3 and browsers can list their objects. Other toolkits refuse, and nothing is lost.
 */
export async function scout(inquiry: Inquiry, root: Address): Promise<void> {
  const [found] = (await inquiry.peek(listingOf(root, MAX_OBJECTS))) ?? [];
  for (const address of addressesIn(Array.isArray(found) ? found : [])) {
    inquiry.foresee(ABOUT.name(address), ABOUT.extents(address));
    const questions = [ABOUT.flags(address), ABOUT.role(address), ABOUT.count(address)];
    Promise.all(questions.map(async (request) => (await inquiry.peek(request))?.[0])).then(
      ([flags, number, count]) => {
        if (!Array.isArray(flags) || !has({ flags }, "showing")) return;
        const role = roleOf(Number(number));
        if (Number(count) > 0 && Number(count) <= CROWD && !COLLECTIONS.has(role))
          inquiry.foresee(ABOUT.children(address));
        if (role === "textbox") inquiry.foresee(property(address, "Text", "CharacterCount"));
      },
    );
  }
}
