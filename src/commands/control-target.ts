import { z } from "zod";
import { ancestorsOf, describe, type Element } from "../perception/element.ts";
import { twinIn } from "../perception/operate/hand.ts";
import type { Selector } from "../perception/selector.ts";
import { stale } from "../session/staleness.ts";
import { forbid, missing } from "./flag-rules.ts";
import type { GatedHand } from "./hand.ts";
import { checkDrawn } from "./pixel-sight.ts";
import { ref, selectorFlags, selectorIn } from "./selector-flags.ts";
import { perceptionOf, resolve, wishFor } from "./sight.ts";

export const controlFlags = z.object({
  ref: ref.optional().describe("A ref from that observation"),
  ...selectorFlags.shape,
});

export type ControlFlags = z.output<typeof controlFlags>;

export function namesControl(flags: ControlFlags): boolean {
  return flags.ref !== undefined || selectorIn(flags) !== undefined;
}

/** The control that some flags name, as it is now. Of several with one name, those with these roles win. */
export async function controlOf(
  hand: GatedHand,
  token: string | undefined,
  flags: ControlFlags,
  roles?: string[],
): Promise<Element> {
  if (flags.ref !== undefined) {
    forbid(flags, selectorFlags.shape, "--ref");
    return findAgain(hand, perceptionOf(hand.sight.session).recall(flags.ref, token));
  }
  const selector: Selector = selectorIn(flags) ?? missing("--ref or --name");
  if ((selector.name ?? selector.role ?? selector.row ?? selector.column ?? selector.image) === undefined)
    missing("--name, --role, --row or --column");
  const [{ element, reading }] = await Promise.all([
    resolve(hand.sight, { ...selector, preferred: roles }),
    hand.follow(),
  ]);
  hand.adopt(reading, wishFor(selector));
  return element;
}

async function findAgain(hand: GatedHand, seen: Element): Promise<Element> {
  if (seen.source !== "accessibility") return checkDrawn(hand.sight, seen).then(() => seen);
  const { row, column } = [seen, ...ancestorsOf(seen)].find((each) => each.row !== undefined) ?? {};
  const now = twinIn(await hand.read({ row, column }), seen);
  // Lists reuse their widgets for other rows.
  const meaning = (element: Element): string =>
    [element, ...ancestorsOf(element).filter(({ role }) => role === "row")].map(describe).join();
  if (now && meaning(now) === meaning(seen)) return now;
  throw stale(
    "screen_changed",
    `The ${describe(seen)} has ${now ? "changed" : "gone"} since that observation.`,
  );
}
