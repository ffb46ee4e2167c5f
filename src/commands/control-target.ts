import * as z from "zod";
import type { Wanted } from "../perception/accessibility/crowds.ts";
import { ancestorsOf, describe, type Element, type Reading } from "../perception/element.ts";
import { twinIn } from "../perception/operate/hand.ts";
import { caveatsOf, type Selector } from "../perception/selector.ts";
import { stale } from "../session/staleness.ts";
import { forbid, missing } from "./flag-rules.ts";
import { checkDrawn } from "./pixel-sight.ts";
import { ref, selectorFlags, selectorIn } from "./selector-flags.ts";
import { perceptionOf, readTree, resolve, type Sight, wishFor } from "./sight.ts";

export const controlFlags = z.object({
  ref: ref.optional().describe("A ref from that observation"),
  ...selectorFlags.shape,
});

export type ControlFlags = z.output<typeof controlFlags>;

export function namesControl(flags: ControlFlags): boolean {
  return flags.ref !== undefined || selectorIn(flags) !== undefined;
}

/** The ref or the selector in some flags, which must have just one of those. */
export function verifyControl(flags: ControlFlags): string | Selector {
  if (flags.ref !== undefined) {
    forbid(flags, selectorFlags.shape, "--ref");
    return flags.ref;
  }
  const selector = selectorIn(flags) ?? missing("--ref or --name");
  if ((selector.name ?? selector.role ?? selector.row ?? selector.column ?? selector.image) === undefined)
    missing("--name, --role, --row or --column");
  return selector;
}

export interface Named {
  element: Element;
  reading: Reading;
  /** What a later reading needs in order to have it too. */
  wanted: Wanted;
}

/** The control that some flags name, as it is now. Of several with one name, those with these roles win. */
export async function controlIn(
  sight: Sight,
  token: string | undefined,
  flags: ControlFlags,
  preferred?: string[],
): Promise<Named> {
  const selector = verifyControl(flags);
  if (typeof selector === "string")
    return findAgain(sight, perceptionOf(sight.session).recall(selector, token), token !== undefined);
  // Pixels do not show a value or a state.
  const source = selector.source ?? (preferred && "accessibility");
  return { ...(await resolve(sight, { ...selector, preferred, source })), wanted: wishFor(selector) };
}

async function findAgain(sight: Sight, seen: Element, isStrict: boolean): Promise<Named> {
  const { row, column } = [seen, ...ancestorsOf(seen)].find((each) => each.row !== undefined) ?? {};
  const wanted = { row, column };
  if (seen.source !== "accessibility") {
    if (isStrict && seen.role !== "window") await checkDrawn(sight, seen);
    return { element: seen, reading: { elements: [], gaps: [], isPartial: false }, wanted };
  }
  const reading = await readTree(sight, { ...wanted, scope: "all" });
  const now = twinIn(reading, seen);
  // Lists reuse their widgets for other rows.
  const meaning = (element: Element): string =>
    [element, ...ancestorsOf(element).filter(({ role }) => role === "row")].map(describe).join();
  // Reading is for finding out what has changed, and needs no observation.
  if (now && (meaning(now) === meaning(seen) || !isStrict)) return { element: now, reading, wanted };
  const fate = `The ${describe(seen)} has ${now ? "changed" : "gone"} since that observation.`;
  throw stale("screen_changed", [fate, ...caveatsOf({ ...reading, isPartial: false })].join(" "));
}
