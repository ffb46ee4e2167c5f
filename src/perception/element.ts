import type { Box } from "../desktop/geometry.ts";
import type { Node } from "./accessibility/node.ts";

export const SOURCES = ["accessibility", "ocr", "image"] as const;
export type Source = (typeof SOURCES)[number];

export type State =
  | "focused"
  | "disabled"
  | "checked"
  | "mixed"
  | "selected"
  | "expanded"
  | "collapsed"
  | "readonly"
  | "invalid"
  | "password"
  | "multiline"
  /** Scrolled out of view. */
  | "offscreen"
  | "covered"
  /** Of a window: a modal dialog takes its input. */
  | "blocked";

/** Something on the screen that can be named: a control, a piece of text, or what holds some. */
export interface Element {
  /** The same for the same thing in every reading. */
  id: string;
  source: Source;
  /** From ARIA, with `window` and `text` added. */
  role: string;
  name: string;
  value?: string;
  states: State[];
  /** In screen pixels: the part that is in view and uncovered, or else wherever the whole is. */
  box: Box;
  parent?: Element;
  /** Its place in a table, from 1. */
  row?: number;
  column?: number;
  /** What the reader should know of it, such as that most rows were left unread. */
  note?: string;
  /** Only if it is from the accessibility tree. */
  node?: Node;
}

export interface Match {
  element: Element;
  /** 1 for an exact match. */
  score: number;
}

/** A window whose controls are unknown. */
export interface Gap {
  title: string;
  box: Box;
  reason: "no_tree" | "not_responding";
}

export interface Reading {
  /** In reading order, each after its parent, and the top window first. */
  elements: Element[];
  gaps: Gap[];
  /** Whether some of what is out of view was left unread. */
  isPartial: boolean;
  /** Whether parts were left out for having no name like the one that was sought. */
  isSkimmed?: boolean;
}

/** The nearest first. */
export function ancestorsOf({ parent }: Element): Element[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

export function windowOf(element: Element): Element {
  return element.parent ? windowOf(element.parent) : element;
}

export function isInView({ states }: Element): boolean {
  return !states.includes("offscreen") && !states.includes("covered");
}

/** For messages. */
export function describe({ role, name }: Element): string {
  return name ? `${role} ${JSON.stringify(name)}` : role;
}
