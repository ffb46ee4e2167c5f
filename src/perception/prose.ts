import { ancestorsOf, type Element } from "./element.ts";

/** What some elements say, one a line. A table's row is a line, with tabs between its cells. */
export function proseOf(elements: Element[]): string {
  const lines = new Map<Element, string[]>();
  const holders = new Set(elements.map(({ parent }) => parent));
  for (const element of elements) {
    const { role, name, value, parent } = element;
    if (role === "row" || ancestorsOf(element).some((outer) => outer.parent?.role === "row" && outer.name))
      continue;
    if (parent?.role === "row") lines.getOrInsert(parent, []).push(value ?? name);
    else if (value || (name && !(role === "document" && holders.has(element))))
      lines.set(element, [name && value ? `${name}: ${value}` : value || name]);
  }
  return [...lines.values()]
    .map((cells) => cells.join("\t").trimEnd())
    .filter(Boolean)
    .join("\n");
}
