import type { Layout } from "../../desktop/desktop.ts";
import { type Box, union } from "../../desktop/geometry.ts";
import type { Element, State } from "../element.ts";
import { uncovered } from "../uncovered.ts";
import { isClassName } from "./details.ts";
import { labelBeside } from "./labels.ts";
import { descendantsOf, has, idOf, type Node } from "./node.ts";
import { inReadingOrder } from "./reading-order.ts";
import { CAPTIONED, FIELDS, MENU_ITEMS, PASSIVE } from "./roles.ts";

const NO_BOX: Box = { x: 0, y: 0, width: 0, height: 0 };
const UNSEEN = new Set(["generic", "viewport", "paragraph", "scrollbar", "separator", "tooltip"]);
/** They say nothing unless they have a name. */
const WORTH_A_NAME = new Set([
  "group",
  "region",
  "form",
  "article",
  "img",
  "text",
  "heading",
  "toolbar",
  "status",
  "tablist",
]);

/** Chromium writes it into the name of a menu item. */
const SHORTCUT = /\s+((Ctrl|Alt|Shift)\+\S+|F\d\d?)$/;

interface Setting {
  title: string;
  layout: Layout;
  isBlocked: boolean;
}

/** An element with those that it holds. */
interface Branch {
  element: Element;
  branches: Branch[];
}

/** What matters of a window's tree: its controls and texts, with their names, in reading order. */
export function distil(root: Node, { title, layout, isBlocked }: Setting): Element[] {
  // GTK 3 draws a popover inside its window.
  const layers = descendantsOf(root).filter(
    (node) => !node.isWeb && has(node, "modal") && node.surface === root.surface,
  );
  const freePart = (node: Node): Box | undefined => {
    const over = layers.filter((layer) => node !== root && !isInside(node, layer) && !isInside(layer, node));
    return (
      node.shown &&
      uncovered(
        node.shown,
        node.surface,
        layout,
        over.flatMap(({ shown }) => shown ?? []),
      )
    );
  };

  const branchesOf = (node: Node): Branch[] => {
    const role = node === root ? windowRole(root) : publicRole(node);
    const ordered = node.isWeb || node.columns ? node.children : inReadingOrder(node.children, extentOf);
    let branches = ordered.flatMap(branchesOf);
    if (role === "table") branches = inRows(node, branches);
    const element = elementOf(node, role, freePart(node));
    if (node === root) element.name = tidy(title);
    else if (UNSEEN.has(role) || (!element.name && WORTH_A_NAME.has(role))) return branches;
    // On the web a label holds its text and its field, and a list item is plain text.
    else if (
      node.isWeb &&
      (role === "list" || role === "listitem" || (role === "text" && branches.length > 0))
    )
      return branches;
    else if (!node.box && !node.isAway && node.cell?.row === undefined) return branches;
    return absorb(element, branches);
  };

  const elements = flatten(branchesOf(root), undefined);
  if (isBlocked) elements[0]?.states.push("blocked");
  return withLabels(elements);
}

function isInside(node: Node | undefined, outer: Node): boolean {
  return node !== undefined && (node === outer || isInside(node.parent, outer));
}

function extentOf(node: Node): Box {
  return node.box ?? (node.children[0] ? extentOf(node.children[0]) : NO_BOX);
}

function windowRole({ role }: Node): string {
  return role === "dialog" || role === "alert" ? "dialog" : role === "menu" ? "menu" : "window";
}

function publicRole(node: Node): string {
  const { role, parent, name } = node;
  const choices = parent?.role === "combobox" || parent?.parent?.role === "combobox";
  if (role === "listitem" || MENU_ITEMS.has(role)) {
    if (choices || parent?.role === "listbox" || (!node.isWeb && role === "listitem")) return "option";
  }
  // GTK 3 calls an item that opens a menu a menu.
  if (
    role === "menu" &&
    name &&
    (node.toolkit === "other" || node.toolkit === "gecko") &&
    (parent?.role === "menubar" || parent?.role === "menu")
  )
    return "menuitem";
  // Toolkits call a frame around some widgets a window, and a file chooser a dialog.
  if (role === "window" || (role === "dialog" && !node.isWeb && !has(node, "modal"))) return "group";
  if (role === "tree" && node.columns) return "table";
  if (role === "paragraph" && node.value !== undefined) return "textbox";
  if (role === "generic" && node.isWeb && has(node, "focusable") && name) return "group";
  return { toggle: "button", date: "textbox" }[role] ?? role;
}

function elementOf(node: Node, role: string, free: Box | undefined): Element {
  const { cell, value, total, columns } = node;
  const isChoice = role === "combobox" && !node.isWeb && node.toolkit !== "gtk4" && value === undefined;
  const own = isClassName(node)
    ? ""
    : tidy(MENU_ITEMS.has(role) ? node.name.replace(SHORTCUT, "") : node.name);
  const element: Element = {
    // Tables make a cell's object anew whenever they like.
    id:
      cell && node.parent
        ? `${idOf(node.parent.address)} cell ${cell.row} ${cell.column}`
        : idOf(node.address),
    source: "accessibility",
    role,
    name: isChoice ? "" : own,
    value: isChoice ? own : value,
    states: statesOf(node, role),
    box: free ?? node.box ?? NO_BOX,
    node,
  };
  if (!free) element.states.push(node.shown ? "covered" : "offscreen");
  if (cell)
    Object.assign(element, {
      row: cell.row === undefined ? undefined : cell.row + 1,
      column: cell.column + 1,
    });
  if (total !== undefined)
    element.note = `${total} ${columns ? "rows" : "items"}, of which only those in view were read`;
  if (role === "cell" && !own && value !== undefined)
    Object.assign(element, { name: tidy(value), value: undefined });
  return element;
}

function statesOf(node: Node, role: string): State[] {
  const isActive = !PASSIVE.has(role);
  const states: Partial<Record<State, boolean | undefined>> = {
    focused: isActive && has(node, "focused"),
    disabled: isActive && isDisabled(node),
    checked:
      has(node, "checked") || ((node.role === "toggle" || node.toolkit === "gtk4") && has(node, "pressed")),
    mixed: role !== "progressbar" && has(node, "indeterminate"),
    selected: has(node, "selected"),
    expanded: has(node, "expanded"),
    collapsed: role !== "combobox" && has(node, "expandable") && !has(node, "expanded"),
    readonly: node.role === "textbox" && (has(node, "readOnly") || !has(node, "editable")),
    invalid: isActive && has(node, "invalid"),
    password: node.isPassword,
    multiline: role === "textbox" && has(node, "multiline"),
  };
  return (Object.keys(states) as State[]).filter((state) => states[state]);
}

/** Toolkits set one flag or the other. GTK 4 marks only the widget that was disabled, and not what it holds. */
function isDisabled(node: Node): boolean {
  return (
    !(has(node, "sensitive") || has(node, "enabled")) ||
    (node.toolkit === "gtk4" && node.parent !== undefined && isDisabled(node.parent))
  );
}

/** Takes into a control the parts that it is made of. */
function absorb(element: Element, branches: Branch[]): Branch[] {
  const { role, node } = element;
  const isPart = ({ element: { role: inner }, branches: more }: Branch): boolean =>
    more.length === 0 && (inner === "text" || inner === "img" || (inner === "cell" && role === "cell"));
  const words = (): string =>
    tidy(
      branches
        .filter((branch) => isPart(branch) && branch.element.role !== "img")
        .map((part) => part.element.name)
        .join(" "),
    );

  if (node?.role === "date") {
    const parts = descendantsOf(node).filter((part) => part.role === "spinbutton" || part.role === "text");
    element.value = parts.map((part) => part.value ?? part.name).join("");
    if (!/\d/.test(element.value)) element.value = "";
    if (parts.some((part) => has(part, "focused"))) element.states.unshift("focused");
    return [{ element, branches: [] }];
  }
  if (role === "combobox") {
    const inner = flatten(branches, element).filter((part) => part.node?.surface === node?.surface);
    const face =
      inner.find((part) => part.role === "textbox") ??
      inner.find((part) => part.role === "option") ??
      inner.find((part) => part.name && part.role !== "menu");
    if (face && !node?.isWeb) element.value = face.value ?? face.name;
    const popups = (all: Branch[]): Branch[] =>
      all.flatMap((branch) =>
        branch.element.role === "textbox" || branch.element.node?.surface !== node?.surface
          ? [branch]
          : popups(branch.branches),
      );
    return [{ element, branches: popups(branches) }];
  }
  // A tab of GTK 3 holds its whole page, and a page's texts are not its caption.
  if (role === "tab" && node?.toolkit === "other") return [{ element, branches: [] }, ...branches];
  if (!CAPTIONED.has(role)) {
    // A group's title, or a table's caption, is there twice.
    const isEcho = (branch: Branch): boolean =>
      node?.parent !== undefined && isPart(branch) && branch.element.name === element.name;
    return [{ element, branches: branches.filter((branch) => !isEcho(branch)) }];
  }
  const [inner, ...rest] = branches;
  // GTK 4 wraps a button in a button, beside its menu.
  if (role === "button" && inner?.element.role === role && node?.toolkit === "gtk4") {
    inner.element.name ||= element.name;
    if (element.states.includes("expanded")) inner.element.states.push("expanded");
    return [{ element: inner.element, branches: [...inner.branches, ...rest] }];
  }
  // GTK 4 has more up to date words than names, but a menu item's words end with its shortcut.
  const isByWords = node?.toolkit === "gtk4" && !MENU_ITEMS.has(role);
  // GTK 3 calls every button with a menu `Menu`.
  const own = node?.role === "toggle" && element.name === "Menu" && node.hint ? "" : element.name;
  element.name = (isByWords && words()) || own || words() || tidy(node?.hint ?? "");
  if (node?.hint && tidy(node.hint) !== element.name) element.note = tidy(node.hint);
  return [{ element, branches: branches.filter((branch) => !isPart(branch)) }];
}

/** Gives a table's cells their rows and numbers. Rows of headers have no number. */
function inRows(table: Node, branches: Branch[]): Branch[] {
  const rows = branches.filter(({ element }) => element.role === "row");
  if (rows.length > 0) {
    let before = 0;
    for (const { element, branches: cells } of rows) {
      const isHeader = cells.every((cell) => cell.element.role === "columnheader");
      const index = element.node?.index ?? 0;
      if (element === rows[0]?.element) before = index;
      if (isHeader) before++;
      else element.row = index - before + 1;
      for (const [at, cell] of cells.entries())
        Object.assign(cell.element, { row: element.row, column: at + 1 });
    }
    return branches;
  }
  const byRow = Map.groupBy(branches, ({ element }) => element.row);
  return [...byRow].map(([row, cells]) => {
    const shown = cells.map((cell) => cell.element).filter(({ states }) => !states.includes("offscreen"));
    const all = (state: State): State[] =>
      shown.length > 0 && shown.every(({ states }) => states.includes(state)) ? [state] : [];
    const element: Element = {
      id: `${idOf(table.address)} row ${row}`,
      source: "accessibility",
      role: "row",
      name: "",
      states: shown.length > 0 ? [...all("selected"), ...all("covered")] : ["offscreen"],
      box: shown.length > 0 ? shown.map(({ box }) => box).reduce(union) : NO_BOX,
      row,
    };
    return { element, branches: cells };
  });
}

function flatten(branches: Branch[], parent: Element | undefined): Element[] {
  return branches.flatMap(({ element, branches: inner }) => {
    element.parent = parent;
    if (element.role === "row" && inner.length > 0) {
      const cells = inner.map((cell) => cell.element.value ?? cell.element.name);
      element.name = cells.slice(0, cells.findLastIndex(Boolean) + 1).join(" | ");
    }
    return [element, ...flatten(inner, element)];
  });
}

/** Names each field after its label, which is then left out. */
function withLabels(elements: Element[]): Element[] {
  const used = new Set<Element | undefined>();
  const placed = elements.filter(({ role, node }) => node?.box && (role === "text" || !PASSIVE.has(role)));
  // LibreOffice's drop-downs are toggle buttons with no name.
  const fields = elements.filter(
    ({ role, name, node }) => FIELDS.has(role) || (!name && node?.role === "toggle"),
  );
  for (const field of fields) {
    const { label, hint = "", surface } = field.node ?? {};
    const beside = labelBeside(
      field,
      placed.filter(({ node }) => node?.surface === surface),
    );
    field.name = asLabel(field.name || label?.text || beside?.name || hint);
    if (beside && asLabel(beside.name) === field.name) used.add(beside);
    const { parent } = field;
    const isWrapped = parent?.role === "group" && parent.box.height < 2 * field.box.height;
    if (isWrapped && field.role !== "button") field.name ||= parent.name;
  }
  return elements.filter((element) => !used.has(element));
}

function asLabel(text: string): string {
  return tidy(text).replace(/\s*[:：]$/, "");
}

/** U+FFFC stands for a child in its parent's text. Qt gives a tooltip with its markup. */
function tidy(text: string): string {
  const plain = /^<(p|qt|html|b|nobr)[ >].*>$/s.test(text) ? text.replaceAll(/<[^<>]*>/g, " ") : text;
  return plain
    .replaceAll(/[\u200E\u200F]/g, "")
    .replaceAll(/[\s\uFFFC]+/g, " ")
    .trim();
}
