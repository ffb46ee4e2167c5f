import { union } from "../../desktop/geometry.ts";
import { CELL, DIGITS, SIGNS } from "./fixed-font.ts";
import { type Phrase, type Strip, textOf, type Word } from "./text.ts";

// The model confuses the signs of so small a font, such as "." and ",". They are known to the pixel, so need no model.

interface Cell {
  x: number;
  /** Undefined if it is none of the font's. */
  sign: string | undefined;
  paper: number;
}

interface Colours {
  pixels: Uint32Array;
  width: number;
}

/** The rows of a cell that a capital takes up. Every letter and digit has ink in the last of them. */
const [CAP_ROW, BASE_ROW] = [2, 10];
const BLANK = "A".repeat(CELL.height);
/** An upright rule, or the edge of a window. It parts texts for sure. */
const RULE = "│";

/** Reads the phrases that are wholly in the fixed font, and wipes them off the strip. */
export function takeFixedText({ rgb, width, height }: Strip): Phrase[] {
  const bytes = Buffer.from(rgb.buffer, rgb.byteOffset, rgb.length);
  const pixels = new Uint32Array(width * height);
  for (let at = 0, from = 0; at < pixels.length; at++, from += 3)
    pixels[at] = ((rgb[from] as number) << 16) | ((rgb[from + 1] as number) << 8) | (rgb[from + 2] as number);
  const colours = { pixels, width };

  const phrases: Phrase[] = [];
  for (let y = 0; y + CELL.height <= height; y++) {
    for (const start of gridsAt(colours, y)) {
      const count = Math.floor((width - start) / CELL.width);
      const cells = Array.from({ length: count }, (_, at) => cellAt(colours, start + at * CELL.width, y));
      for (const run of runsOf(cells).filter((each) => each.every(({ sign }) => sign))) {
        phrases.push(phraseOf(run, y));
        for (const { x, paper } of run) {
          const colour = Buffer.of(paper >> 16, (paper >> 8) & 255, paper & 255);
          for (let at = y * width + x; at < (y + CELL.height) * width; at += width)
            bytes.fill(colour, at * 3, (at + CELL.width) * 3);
        }
      }
    }
  }
  return phrases;
}

/** The first columns of those grids that have two letters or digits in the cells whose top is this row. */
function gridsAt(colours: Colours, y: number): number[] {
  const { pixels, width } = colours;
  const counts = new Array<number>(CELL.width).fill(0);
  for (let x = 0, at = y * width; x + CELL.width <= width; x++, at++) {
    const [paper, base] = [pixels[at], at + BASE_ROW * width];
    if (pixels[base + 1] === paper && pixels[base + 2] === paper && pixels[base + 4] === paper) continue;
    if (pixels[at + 2] !== paper || pixels[at + 4] !== paper || (counts[x % CELL.width] as number) > 1)
      continue;
    if (/[a-z\d]/i.test(cellAt(colours, x, y).sign ?? "")) (counts[x % CELL.width] as number)++;
  }
  return [...counts.keys()].filter((start) => (counts[start] as number) > 1);
}

function cellAt({ pixels, width }: Colours, x: number, y: number): Cell {
  const paper = pixels[y * width + x] as number;
  let [ink, shape] = [paper, ""];
  for (let row = 0; row < CELL.height; row++) {
    let bits = 0;
    for (let column = 0, at = (y + row) * width + x; column < CELL.width; column++, at++) {
      const colour = pixels[at] as number;
      if (ink === paper) ink = colour;
      if (colour !== paper && colour !== ink) return { x, sign: undefined, paper };
      bits = 2 * bits + Number(colour !== paper);
    }
    shape += DIGITS[bits];
  }
  const isUpright = shape === (shape[0] as string).repeat(CELL.height);
  return { x, sign: shape === BLANK ? " " : isUpright ? RULE : SIGNS.get(shape), paper };
}

/** Cuts at rules, at two spaces, and at a space where the paper changes for more than a cursor's width. */
function runsOf(cells: Cell[]): Cell[][] {
  const paperAt = (at: number): number | undefined => {
    const [before, after] = [cells[at - 1]?.paper, cells[at + 1]?.paper];
    return before === after ? before : cells[at]?.paper;
  };
  const runs: Cell[][] = [];
  let last = Number.NEGATIVE_INFINITY;
  for (const [at, cell] of cells.entries()) {
    if (cell.sign === RULE) last = Number.NEGATIVE_INFINITY;
    if (cell.sign === RULE || cell.sign === " ") continue;
    if (at - last > 2 || (at - last === 2 && paperAt(at) !== paperAt(last))) runs.push([]);
    runs.at(-1)?.push(cell);
    last = at;
  }
  return runs;
}

function phraseOf(cells: Cell[], top: number): Phrase {
  const words: Word[] = [];
  for (const { x, sign = "" } of cells) {
    const last = words.at(-1);
    const box = { x, y: top + CAP_ROW, width: CELL.width, height: BASE_ROW - CAP_ROW + 1 };
    if (last && last.box.x + last.box.width === x) {
      last.text += sign;
      last.box = union(last.box, box);
    } else words.push({ text: sign, box, isSpaced: last !== undefined, confidence: 1 });
  }
  return { text: textOf(words), box: words.map(({ box }) => box).reduce(union), words, confidence: 1 };
}
