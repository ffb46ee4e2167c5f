import type { Box } from "../../desktop/geometry.ts";
import type { Element } from "../element.ts";

const MAX_GAP_BESIDE = 400;
const MAX_GAP_ABOVE = 24;
const MAX_LABEL_LENGTH = 80;
/** Boxes that touch may overlap by a little. */
const SLACK = 6;

const isSentence = (text: string): boolean => /(\S+ ){4}.*[.!]$/.test(text);

/** The text that a person would take for a field's label: just left of it, or else just above it. */
export function labelBeside(field: Element, others: Element[]): Element | undefined {
  const boxOf = (element: Element): Box => element.node?.box ?? element.box;
  const box = boxOf(field);
  const nearest = (gapTo: (other: Box) => number | false, limit: number): Element | undefined => {
    let best: Element | undefined;
    let least = limit;
    for (const other of others) {
      const gap = other !== field && gapTo(boxOf(other));
      if (gap !== false && gap >= -SLACK && gap < least) [best, least] = [other, gap];
    }
    return best?.role === "text" && best.name.length <= MAX_LABEL_LENGTH && !isSentence(best.name)
      ? best
      : undefined;
  };
  const isLevel = ({ y, height }: Box): boolean =>
    y + height / 2 > box.y && y + height / 2 < box.y + Math.min(box.height, 48);
  const isOver = ({ x }: Box): boolean => Math.abs(x - box.x) < 24;
  return (
    nearest((other) => isLevel(other) && box.x - other.x - other.width, MAX_GAP_BESIDE) ??
    nearest((other) => isOver(other) && box.y - other.y - other.height, MAX_GAP_ABOVE)
  );
}
