import { RdpError } from "../protocol/errors.ts";
import { PASSIVE } from "./accessibility/roles.ts";
import { ancestorsOf, type Element, type Match, type Reading, windowOf } from "./element.ts";
import { folded, likeness, nearness, SAME } from "./names.ts";

export const MAX_LISTED = 10;
const NEAREST = 5;

/** Says which control is meant, in words that hold from one session to the next. */
export interface Selector {
  name?: string;
  role?: string;
  /** Part of a name or a value. */
  text?: string;
  window?: string;
  within?: string;
  /** A number, or the text of a cell in that row. */
  row?: string;
  /** A number, or the text of its header. */
  column?: string;
  nth?: number;
  /** The path of a picture of it. */
  image?: string;
  /** The only place to look. */
  source?: "accessibility" | "ocr";
  /** The roles that a command can act on, which win over others of the same name. No flag gives it. */
  preferred?: string[];
}

export function numberIn(given: string | undefined): number | undefined {
  return given !== undefined && /^[1-9]\d{0,8}$/.test(given) ? Number(given) : undefined;
}

/** The elements that fit best, in reading order. A name must score at least `least`. */
export function matching(elements: Element[], selector: Selector, least = Number.MIN_VALUE): Match[] {
  const { name, role, text, nth } = selector;
  let matches = narrowed(elements, selector)
    .filter(
      (element) => !role || element.role === role || (role === "menuitem" && element.role.startsWith(role)),
    )
    .filter((element) => role || element.role !== "row" || (name ?? text ?? selector.column) === undefined)
    .map((element) => ({ element, score: scoreOf(element, selector) }))
    .filter(({ score }) => score >= least);
  const prefer = (test: (match: Match) => boolean): void => {
    if (matches.some(test)) matches = matches.filter(test);
  };

  if (name !== undefined) {
    prefer(({ score }) => score >= SAME);
    prefer(
      ({ element }) => !windowOf(element).states.some((state) => state === "blocked" || state === "covered"),
    );
    prefer(({ element }) => selector.preferred?.includes(element.role) ?? false);
    prefer(({ element }) => !PASSIVE.has(element.role));
    prefer(({ score }) => score === 1);
  }
  if ((name ?? text) !== undefined) {
    // A cell has the name of the button in it.
    const outer = new Set(matches.flatMap(({ element }) => ancestorsOf(element)));
    matches = matches.filter(({ element }) => !outer.has(element));
  } else if (!role && (selector.row ?? selector.column) !== undefined) {
    // The field in a cell is what takes a value.
    prefer(({ element: { role } }) => role !== "cell" && (selector.preferred?.includes(role) ?? false));
    prefer(({ element }) => element.role === (selector.column === undefined ? "row" : "cell"));
  }
  return nth === undefined ? matches : matches.slice(nth - 1, nth);
}

function scoreOf({ name, value = "" }: Element, selector: Selector): number {
  const { text } = selector;
  return Math.min(
    selector.name === undefined ? 1 : likeness(selector.name, name),
    text === undefined ? 1 : Math.max(likeness(text, name), likeness(text, value)),
  );
}

/** Those in the window, the container, the row and the column that a selector names. */
function narrowed(elements: Element[], { window, within, row, column }: Selector): Element[] {
  const named = (wanted: string, among: Element[], least: number): Element[] => {
    const scores = among.map(({ name, value = "", role }) =>
      Math.max(likeness(wanted, name), role === "cell" ? likeness(wanted, value) : 0),
    );
    const best = scores.reduce((a, b) => Math.max(a, b), least);
    return among.filter((_, at) => (scores[at] ?? 0) >= best);
  };
  const ofRole = (...roles: string[]): Element[] => elements.filter(({ role }) => roles.includes(role));
  const rowsWith = (cell: string): (Element | undefined)[] =>
    named(cell, ofRole("cell", "rowheader"), SAME).map(({ parent }) => parent);
  const tableOf = (element: Element): Element | undefined =>
    ancestorsOf(element).find(({ role }) => role === "table");

  const holders: (Element | undefined)[][] = [];
  if (window !== undefined)
    holders.push(
      named(
        window,
        elements.filter(({ parent }) => !parent),
        Number.MIN_VALUE,
      ),
    );
  if (within !== undefined) {
    const parents = new Set(elements.map(({ parent }) => parent));
    holders.push([
      ...named(
        within,
        elements.filter((element) => parents.has(element)),
        SAME,
      ),
      ...rowsWith(within),
    ]);
  }
  if (row !== undefined)
    holders.push(
      numberIn(row) ? ofRole("row").filter((other) => other.row === numberIn(row)) : rowsWith(row),
    );
  if (column !== undefined) {
    const headers = named(column, ofRole("columnheader"), SAME);
    const isUnderHeader = (cell: Element): boolean =>
      headers.some((header) => header.column === cell.column && tableOf(header) === tableOf(cell));
    holders.push(
      ofRole("cell", "rowheader").filter((cell) =>
        numberIn(column) ? cell.column === numberIn(column) : isUnderHeader(cell),
      ),
    );
  }
  const sets = holders.map((holder) => new Set(holder));
  return elements.filter((element) =>
    sets.every((set) => set.has(element) || ancestorsOf(element).some((outer) => set.has(outer))),
  );
}

/** The one element that input by this selector goes to. Part of a name is not enough: `Delete` is not `Delete all`. */
export function theOne(reading: Reading, selector: Selector): Element {
  const matches = matching(reading.elements, selector, SAME);
  const [first] = matches;
  if (!first) throw notFound(reading, selector);
  if (matches.length === 1) return first.element;
  throw new RdpError(
    "ambiguous",
    `${matches.length} controls fit ${inWords(selector)}.`,
    "Use the selector of one of details.candidates.",
    {
      candidates: matches.slice(0, MAX_LISTED).map(({ element }, at) => ({
        role: element.role,
        name: element.name,
        ...(element.states.length > 0 && { states: element.states }),
        selector: asFlags(
          uniqueSelector(reading.elements, element, selector) ?? { ...selector, nth: at + 1 },
        ),
      })),
    },
  );
}

/** Narrows a selector to one element by what is least likely to change. */
export function uniqueSelector(
  elements: Element[],
  element: Element,
  selector: Selector,
): Selector | undefined {
  const ancestors = ancestorsOf(element);
  const row = [element, ...ancestors].find(({ role }) => role === "row");
  const cell = [element, ...ancestors].find(({ column }) => column !== undefined);
  const keys = elements.filter(({ parent, name }) => row && parent === row && name && !numberIn(name));
  const rows = [...keys.map(({ name }) => name), ...(row?.row ? [String(row.row)] : [])];
  const ways: Selector[] = [
    { role: element.role },
    { window: windowOf(element).name },
    ...ancestors
      .filter(({ role, parent }) => parent && role !== "row" && role !== "cell")
      .map(({ name }) => ({ within: name })),
    ...rows.map((key) => ({ row: key })),
    ...(cell ? rows.map((key) => ({ row: key, column: String(cell.column) })) : []),
  ];
  return ways
    .filter((way) => Object.values(way).every(Boolean))
    .map((way) => ({ ...selector, ...way }))
    .find((narrower) => {
      const matches = matching(elements, narrower, SAME);
      return matches.length === 1 && matches[0]?.element === element;
    });
}

export function notFound(reading: Reading, selector: Selector): RdpError {
  return new RdpError(
    "not_found",
    [`Nothing fits ${inWords(selector)}.`, ...caveatsOf(reading)].join(" "),
    "See details.nearest, or take a snapshot.",
    { nearest: nearestTo(reading, selector) },
  );
}

export function nearestTo({ elements }: Reading, selector: Selector): Pick<Element, "role" | "name">[] {
  const wanted = selector.name ?? selector.text;
  const named = new Map(
    elements
      .filter(({ name, role }) => name && role !== "row" && (wanted !== undefined || role === selector.role))
      .map(({ role, name }) => [`${role} ${folded(name)}`, { role, name }]),
  );
  return [...named.values()]
    .map((each) => ({
      each,
      near: wanted === undefined ? 0 : nearness(wanted, each.name) + likeness(wanted, each.name),
    }))
    .sort((a, b) => b.near - a.near)
    .slice(0, NEAREST)
    .map(({ each }) => each);
}

/** What a search of this reading may have missed. */
export function caveatsOf({ gaps, isPartial }: Reading): string[] {
  return [
    ...gaps.map(({ title, reason }) => `The window ${JSON.stringify(title)} ${GAP_WORDS[reason]}.`),
    ...(isPartial ? ["Not all that is out of view was searched."] : []),
  ];
}

export const GAP_WORDS = { no_tree: "has no accessibility tree", not_responding: "is not responding" };

function asFlags({ preferred, source, ...flags }: Selector): Selector {
  return source && !preferred ? { ...flags, source } : flags;
}

export function inWords(selector: Selector): string {
  return Object.entries(asFlags(selector))
    .filter(([, value]) => value !== undefined)
    .map(([flag, value]) => `--${flag} ${JSON.stringify(value)}`)
    .join(" ");
}
