import { ancestorsOf, type Element, isInView, type Reading } from "./element.ts";
import { GAP_WORDS } from "./selector.ts";

const MAX_LINES = { view: 400, all: 3000 };
/** When more have gone, as behind a dialog, their refs are enough. */
const MAX_GONE_LINES = 8;
const TEXT_LENGTH = 200;
const CELLS = new Set(["cell", "columnheader", "rowheader"]);

/** The lines of a snapshot, by the id of what each is about. */
export type Outline = Map<string, string>;

export interface Style {
  scope: "view" | "all";
  refOf(element: Element): string;
  /** Takes secrets out of a text, before it is cut short or quoted. */
  mask(text: string): string;
}

/** One line for each element, indented under what holds it. */
export function outlineOf({ elements, gaps, isPartial }: Reading, style: Style): Outline {
  const isAll = style.scope === "all";
  const quoted = (text: string, length = 0): string => {
    const characters = [...style.mask(text)];
    const shown = JSON.stringify(characters.slice(0, TEXT_LENGTH).join(""));
    const whole = Math.max(length, characters.length);
    return characters.length > TEXT_LENGTH ? `${shown}… (${whole} characters)` : shown;
  };
  const outline: Outline = new Map();
  const depths = new Map<Element | undefined, number>([[undefined, -1]]);
  let [outOfView, beyondLimit] = [0, 0];

  for (const element of elements) {
    const { role, name, value, states, parent, row, note, node } = element;
    const depth = depths.get(parent) ?? 0;
    depths.set(element, depth);
    // A row's line has the text of its cells.
    const isInRow =
      CELLS.has(role) &&
      parent?.role === "row" &&
      !states.some((state) => state === "focused" || state === "checked");
    if (isInRow || (role === "row" && !name)) continue;
    if (!isAll && parent) {
      if (ancestorsOf(element).at(-1)?.states.includes("blocked")) continue;
      if (states.includes("offscreen")) outOfView++;
      if (!isInView(element)) continue;
    }
    if (outline.size >= MAX_LINES[style.scope]) {
      beyondLimit++;
      continue;
    }
    depths.set(element, depth + 1);
    const words = [
      style.refOf(element),
      role,
      role === "row" && row,
      name && quoted(name),
      value && `= ${quoted(value, node?.length)}`,
      ...states,
      note && `(${style.mask(note)})`,
    ];
    outline.set(element.id, " ".repeat(depth + 1) + words.filter(Boolean).join(" "));
  }

  for (const [at, { title, reason }] of gaps.entries())
    outline.set(`gap ${at}`, `window ${quoted(title)} (${GAP_WORDS[reason]})`);
  if (beyondLimit > 0) outline.set("limit", `(${beyondLimit} more lines left out; use find)`);
  if (outOfView > 0) outline.set("rest", `(${outOfView}${isPartial ? " or" : ""} more out of view)`);
  else if (isPartial && isAll) outline.set("rest", "(not all that is out of view was read)");
  return outline;
}

export function textOf(outline: Outline): string {
  return [...outline.values()].join("\n");
}

/** The lines that have gone (-), come (+) or changed (~). */
export function difference(before: Outline, after: Outline): string {
  const lost = [...before].filter(([id]) => !after.has(id)).map(([, line]) => line.trim());
  const refs = lost.flatMap((line) => /^e\d+/.exec(line) ?? []);
  const gone = (refs.length > MAX_GONE_LINES ? [refs.join(" ")] : lost).map((line) => `- ${line}`);
  const fresh = [...after]
    .filter(([id, line]) => before.get(id)?.trim() !== line.trim())
    .map(([id, line]) => (before.has(id) ? `~ ${line.trim()}` : `+ ${line}`));
  return [...gone, ...fresh].join("\n");
}
