import type { Reading } from "./element.ts";
import { likeness, SAME } from "./names.ts";
import { matching, type Selector } from "./selector.ts";

/** The name that a selector goes by, unless it or its command needs to know of any other. */
export function soleName({ name, within, row, column, nth, preferred }: Selector): string | undefined {
  return (within ?? row ?? column ?? nth ?? preferred) === undefined ? name : undefined;
}

/**
 * Whether a whole reading would name the same one control as this skimmed one. A field with no name takes that of
 * a text beside it, and either may have been left out. An error lists other names, so it needs them all.
 */
export function isSettledBy({ elements }: Reading, selector: Selector): boolean {
  const { name = "" } = selector;
  const [match, rival] = matching(elements, selector, SAME);
  const mayBeLabel = elements.some((other) => other.role === "text" && likeness(name, other.name) >= SAME);
  return Boolean(match?.element.node?.name) && !rival && !mayBeLabel;
}
