import type { Box } from "../../desktop/geometry.ts";

/** The bus name of an app, and the path of one of its objects. */
export type Address = readonly [app: string, path: string];

export type Toolkit = "gtk4" | "qt" | "chromium" | "gecko" | "other";

/** AT-SPI's numbers for the states that matter here. */
const FLAGS = {
  active: 1,
  checked: 4,
  editable: 7,
  enabled: 8,
  expandable: 9,
  expanded: 10,
  focusable: 11,
  focused: 12,
  modal: 16,
  multiline: 17,
  pressed: 20,
  selected: 23,
  sensitive: 24,
  showing: 25,
  visible: 30,
  indeterminate: 32,
  invalid: 36,
  readOnly: 43,
} as const;

export type Flag = keyof typeof FLAGS;

/** One object of an app's tree, as the app tells it. */
export interface Node {
  address: Address;
  toolkit: Toolkit;
  role: string;
  name: string;
  /** Two words of bits. */
  flags: number[];
  /** In screen pixels. Some objects, such as rows that are scrolled away, do not say. */
  box: Box | undefined;
  /** The part that is not scrolled away or cut off. */
  shown: Box | undefined;
  /** The window or pop-up that it is drawn on. */
  surface: number;
  /** Screen pixels for each of its toolkit's own. */
  scale: number;
  /** Whether it is scrolled away, and has no box for that reason. */
  isAway: boolean;
  /** Whether it is in a menu or a popover. */
  isInPopup: boolean;
  /** Whether it is part of a web page. */
  isWeb: boolean;
  parent: Node | undefined;
  children: Node[];
  /** Its place among all of its parent's children, read or not. */
  index: number;
  value?: string;
  /** The length of the whole value, in characters. */
  length?: number;
  /** For a part of a browser's date field: its number, unless it is empty, and the highest that it takes. */
  number?: number;
  most?: number;
  isPassword?: boolean;
  isTerminal?: boolean;
  /** What could stand in for a name: the label that it points to, and its tooltip or placeholder. */
  label?: { id: string; text: string };
  hint?: string;
  /** For a cell or a header of a table that is read by rows and columns, from 0. */
  cell?: { row: number | undefined; column: number };
  /** How many rows or children it has, if only some were read. */
  total?: number;
  rows?: number;
  columns?: number;
}

export function has({ flags }: Pick<Node, "flags">, flag: Flag): boolean {
  const bit = FLAGS[flag];
  return (((flags[bit >> 5] ?? 0) >>> (bit & 31)) & 1) === 1;
}

export function idOf([app, path]: Address): string {
  return app + path;
}

/** The node and all that holds it, the nearest first. */
export function lineOf(node: Node): Node[] {
  return node.parent ? [node, ...lineOf(node.parent)] : [node];
}

/** The ids of the objects in its window that neither hold it, nor are in it, nor are its label. */
export function idsBeside(node: Node): Set<string> {
  const line = lineOf(node);
  const others = line.slice(1).flatMap(({ children }) => children.filter((child) => !line.includes(child)));
  const ids = new Set(
    others.flatMap((other) => [other, ...descendantsOf(other)]).map(({ address }) => idOf(address)),
  );
  ids.delete(node.label?.id ?? "");
  return ids;
}

export function descendantsOf(node: Node): Node[] {
  return node.children.flatMap((child) => [child, ...descendantsOf(child)]);
}
