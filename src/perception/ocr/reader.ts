import { Queue } from "../../async/queue.ts";
import { type Box, grown, intersection, sameSize, wholeOf } from "../../desktop/geometry.ts";
import { crop, type Frame } from "../../screen/frame.ts";
import { changesIn, type Rows } from "./changed-rows.ts";
import { type Job, moved, type Phrase, type Piece } from "./text.ts";

export type ReadJob = (job: Job) => Promise<Piece[]>;

interface Reading {
  frame: Frame;
  pieces: Piece[];
}

/** A change this near to some text may add a dot, an accent or an underscore to it. */
const NEAR_ROWS = 3;
/** Rows shown to the detector beyond those to be read: half of the tallest text that is read whole at a seam. */
const CONTEXT_ROWS = 32;
/** The detector's memory grows with the pixels that it sees at once. */
const MAX_JOB_PIXELS = 1280 * 800;
const REMEMBERED_AREAS = 4;

/** Reads the frames of one screen. It reads again only those rows in which some pixel differs from last time. */
export class ScreenReader {
  readonly #queue = new Queue();
  readonly #readings = new Map<string, Reading>();

  /** The text in an area of that very frame, in no order. */
  read(frame: Frame, area: Box, readJob: ReadJob, signal: AbortSignal): Promise<Phrase[]> {
    const key = `${area.x},${area.y},${area.width},${area.height}`;
    return this.#queue.run(async () => {
      const pieces = await reread(this.#readings.get(key), frame, area, readJob);
      this.#readings.delete(key);
      this.#readings.set(key, { frame, pieces });
      if (this.#readings.size > REMEMBERED_AREAS)
        this.#readings.delete(this.#readings.keys().next().value as string);
      return pieces.flatMap(({ phrases }) => phrases);
    }, signal);
  }
}

async function reread(
  last: Reading | undefined,
  frame: Frame,
  area: Box,
  readJob: ReadJob,
): Promise<Piece[]> {
  const isComparable = last !== undefined && sameSize(last.frame, frame);
  const { down, changed } = isComparable
    ? changesIn(last.frame, frame, area)
    : { down: 0, changed: [rowsOf(area)] };
  const pieces: Piece[] = [];
  const spoilt: Rows[] = [];
  for (const piece of isComparable ? last.pieces.map((each) => moved(each, 0, down)) : []) {
    const rows = rowsOf(grown(piece.box, NEAR_ROWS));
    const hasLeft = (down < 0 && rows.top < area.y) || (down > 0 && rows.bottom > area.y + area.height);
    if (hasLeft || changed.some(({ top, bottom }) => top < rows.bottom && bottom > rows.top))
      spoilt.push(rows);
    else pieces.push(piece);
  }

  const most = Math.max(4 * CONTEXT_ROWS, Math.floor(MAX_JOB_PIXELS / area.width));
  for (const rows of merged([...changed, ...spoilt])) {
    const end = Math.min(rows.bottom, area.y + area.height);
    for (let top = Math.max(rows.top, area.y); top < end; top += most) {
      const wanted = { ...area, y: top, height: Math.min(most, end - top) };
      const strip = intersection(grown(wanted, 0, CONTEXT_ROWS), area) as Box;
      const found = await readJob({
        ...wholeOf(strip),
        rgb: crop(frame, strip),
        // The slack is for text that two jobs would each take to be the other's.
        top: top - strip.y - NEAR_ROWS,
        bottom: top + wanted.height - strip.y + NEAR_ROWS,
        known: pieces.map(({ box }) => ({ ...box, x: box.x - strip.x, y: box.y - strip.y })),
      });
      pieces.push(...found.map((piece) => moved(piece, strip.x, strip.y)));
    }
  }
  return pieces;
}

function rowsOf({ y, height }: Box): Rows {
  return { top: y, bottom: y + height };
}

/** Rows whose contexts would overlap are cheaper to read together. */
function merged(all: Rows[]): Rows[] {
  const runs: Rows[] = [];
  for (const rows of all.toSorted((a, b) => a.top - b.top)) {
    const last = runs.at(-1);
    if (last && rows.top - last.bottom < 2 * CONTEXT_ROWS) last.bottom = Math.max(last.bottom, rows.bottom);
    else runs.push({ ...rows });
  }
  return runs;
}
