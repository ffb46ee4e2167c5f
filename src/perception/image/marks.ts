import { area, type Box, contains, type Size, sharedArea, wholeOf } from "../../desktop/geometry.ts";

/** A box in an image's pixels, and the ref to write beside it. */
export interface Mark {
  ref: string;
  box: Box;
}

/** Strokes in a cell of 6 by 10, since this machine may have no font. */
const GLYPHS: Record<string, string> = {
  e: "M0 6.5H6C6 2 0 2 0 6.5C0 10 3 10.8 5.6 9.4",
  0: "M3 0C-1 0-1 10 3 10C7 10 7 0 3 0Z",
  1: "M.8 2L3.2 0V10M.6 10H5.8",
  2: "M.2 1.4C2-1 7.5 0 5 4.2L.2 10H6",
  3: "M.4 .8C6-1.6 8 4.6 2.4 4.7C8.4 4.8 6.4 12 .1 9.2",
  4: "M4.6 10V0L0 7H6.4",
  5: "M5.6 0H.9L.5 4.4C7.5 2 7.5 12.4 .1 9.3",
  6: "M5.2 .3C-1.5-1.5-1.2 10 3 10C7.2 10 7 1.8 .3 5",
  7: "M0 0H6L2 10",
  8: "M3 4.6C-.5 4.4-.5 0 3 0C6.5 0 6.5 4.4 3 4.6C-1 4.8-1 10 3 10C7 10 7 4.8 3 4.6Z",
  9: "M.8 9.7C7.5 11.5 7.2 0 3 0C-1.2 0-1 8.2 5.7 5",
};
const ADVANCE = 9;
const TAG_HEIGHT = 14;
/** Neighbours differ in colour, which shows whose tag is whose. */
const COLOURS = ["#c4001a", "#0b57d0", "#0a6e2d", "#8a1fa8", "#9a4a00"];

/** An SVG to lay over an image: a frame around each box, and a tag that hides as little as it can. */
export function drawMarks(image: Size, marks: Mark[]): Buffer {
  const tags: Box[] = [];
  const [frames, labels] = [[] as string[], [] as string[]];
  for (const [index, { ref, box }] of marks.entries()) {
    const colour = COLOURS[index % COLOURS.length];
    const tag = placeTag(image, box, ref.length * ADVANCE + 2, tags, marks);
    tags.push(tag);
    const outline = { x: box.x + 0.5, y: box.y + 0.5, width: box.width - 1, height: box.height - 1 };
    frames.push(rectangle(outline, `stroke="${colour}"`));
    labels.push(
      rectangle(tag, `fill="${colour}"`),
      ...[...ref].map(
        (sign, at) =>
          `<path transform="translate(${tag.x + 2.5 + at * ADVANCE} ${tag.y + 2})" d="${GLYPHS[sign] ?? ""}" stroke="#fff" stroke-width="1.5"/>`,
      ),
    );
  }
  const size = `width="${image.width}" height="${image.height}"`;
  return Buffer.from(
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} fill="none" stroke-linejoin="round">${frames.join("")}${labels.join("")}</svg>`,
  );
}

function rectangle({ x, y, width, height }: Box, paint: string): string {
  return `<rect x="${x}" y="${y}" width="${width}" height="${height}" ${paint}/>`;
}

function placeTag(image: Size, box: Box, width: number, tags: Box[], marks: Mark[]): Box {
  const [right, bottom] = [box.x + box.width, box.y + box.height];
  const corners = [
    [box.x, box.y - TAG_HEIGHT],
    [box.x - width, box.y],
    [right, box.y],
    [box.x, bottom],
    [right - width, box.y],
    [right - width, bottom - TAG_HEIGHT],
    [box.x, box.y],
  ] as const;
  // Over another control, a tag would seem to be that one's, unless that is as vast as a document.
  const others = marks.filter((mark) => !contains(mark.box, box) && area(mark.box) < area(image) / 10);
  // A caption begins at the left.
  const start = { ...box, width: Math.min(box.width, 3 * width) };
  const cost = (tag: Box): number =>
    (contains(wholeOf(image), tag) ? 0 : 100 * area(tag)) +
    tags.reduce((sum, other) => sum + 10 * sharedArea(tag, other), 0) +
    others.reduce(
      (sum, other) => sum + sharedArea(tag, other.box),
      (sharedArea(tag, box) + sharedArea(tag, start)) / 4,
    );
  const choices = corners.map(([x, y]) => ({ x, y, width, height: TAG_HEIGHT }));
  const costs = choices.map(cost);
  return choices[costs.indexOf(Math.min(...costs))] as Box;
}
