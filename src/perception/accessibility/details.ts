import { ABOUT, addressesIn, type Inquiry, method, property } from "./inquiry.ts";
import { has, idOf, lineOf, type Node } from "./node.ts";
import { CAPTIONED, FIELDS } from "./roles.ts";

/** How much of a text a reading fetches. `read` fetches the rest. */
export const VALUE_LENGTH = 1000;
const LABELLED_BY = 2;
const BY_LINE = 3;
const BULLETS = /^[•●∙*✱]+$/u;
/** GTK 4 gives the name of a widget's class when it has no better one. */
const CLASS_NAME = /^[A-Z][a-z]+([A-Z][a-z\d]*)+$/;
const TOOLKIT_CLASS = /^(Gtk|Adw)[A-Z]\w*$/;

/** Whether the toolkit has made this name up. */
export function isClassName({ toolkit, role, name }: Node): boolean {
  return toolkit === "gtk4" && (role === "text" ? TOOLKIT_CLASS : CLASS_NAME).test(name);
}

/** Fills in the value of a node, and what could name it. */
export async function addDetails(inquiry: Inquiry, node: Node): Promise<void> {
  const { role, isWeb } = node;
  const isUnnamed = !node.name || isClassName(node);
  // These toolkits give a combo box's choice as its name.
  const wantsLabel = FIELDS.has(role) && (isUnnamed || (role === "combobox" && !isWeb));
  const wantsHint = wantsLabel || (isUnnamed ? CAPTIONED.has(role) && role !== "cell" : role === "toggle");
  await Promise.all([
    addValue(inquiry, node),
    wantsLabel && addLabel(inquiry, node),
    wantsHint && addHint(inquiry, node),
  ]);
}

/** Up to `limit` characters of its text. A password's is never asked for. */
export async function textOf(
  inquiry: Inquiry,
  node: Node,
  limit: number,
): Promise<Pick<Node, "value" | "length" | "isPassword">> {
  const { address, toolkit } = node;
  // GTK 4 gives out the real text of an entry that hides it. Only this call goes by what is drawn.
  const mayHide =
    toolkit === "gtk4" && node.role === "textbox" && !has(node, "multiline") && !node.isPassword;
  const [length, drawn] = await Promise.all([
    inquiry.number(property(address, "Text", "CharacterCount")),
    mayHide ? inquiry.text(method(address, "Text", "GetStringAtOffset", "iu", 0, BY_LINE)) : undefined,
  ]);
  if (node.isPassword || BULLETS.test(drawn ?? "")) return { length, isPassword: true };
  if (!length) return { length, value: length === 0 ? "" : undefined };
  if (drawn !== undefined) return { length, value: [...drawn].slice(0, limit).join("") };
  return {
    length,
    value: await inquiry.text(method(address, "Text", "GetText", "ii", 0, Math.min(length, limit))),
  };
}

async function addValue(inquiry: Inquiry, node: Node): Promise<void> {
  const { address, role, isWeb } = node;
  const holdsText =
    role === "textbox" ||
    role === "spinbutton" ||
    (has(node, "editable") && (role === "combobox" || role === "paragraph" || role === "cell")) ||
    (role === "cell" && !node.name && !isWeb);
  if (role === "spinbutton" && lineOf(node).some((outer) => outer.role === "date")) {
    const number = await inquiry.number(property(address, "Value", "CurrentValue"));
    node.value =
      number === undefined || (number === 0 && !/^(hour|minute|second)/i.test(node.name))
        ? "--"
        : String(number).padStart(2, "0");
  } else if (holdsText) Object.assign(node, await textOf(inquiry, node, VALUE_LENGTH));
  else if (role === "slider" || role === "progressbar") {
    const number = await inquiry.number(property(address, "Value", "CurrentValue"));
    if (number !== undefined) node.value = String(Number(number.toPrecision(7)));
  } else if (role === "combobox" && isWeb) {
    const list = await inquiry.address(ABOUT.child(address, 0));
    const choice = list && (await inquiry.address(method(list, "Selection", "GetSelectedChild", "i", 0)));
    if (choice) node.value = await inquiry.text(ABOUT.name(choice));
  }
}

async function addLabel(inquiry: Inquiry, node: Node): Promise<void> {
  const relations = await inquiry.list(method(node.address, "Accessible", "GetRelationSet"));
  const [label] = relations.flatMap((relation) =>
    Array.isArray(relation) && relation[0] === LABELLED_BY ? addressesIn([relation[1]].flat()) : [],
  );
  if (label) node.label = { id: idOf(label), text: await inquiry.text(ABOUT.name(label)) };
}

async function addHint(inquiry: Inquiry, node: Node): Promise<void> {
  const [description, attributes] = await Promise.all([
    inquiry.text(property(node.address, "Accessible", "Description")),
    node.role === "textbox" ? inquiry.list(method(node.address, "Accessible", "GetAttributes")) : [],
  ]);
  const placeholder = attributes.find((pair) => Array.isArray(pair) && /^placeholder/.test(pair[0]));
  node.hint = (Array.isArray(placeholder) && String(placeholder[1])) || description;
}
