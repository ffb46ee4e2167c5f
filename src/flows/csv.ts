import { type Options, parse } from "csv-parse/sync";
import { messageOf, RdpError } from "../protocol/errors.ts";
import { decode } from "../protocol/regular-file.ts";
import { foldName } from "./format/template.ts";
import { MAX_CELLS, MAX_COLUMNS, MAX_CSV_BYTES, MAX_ROWS } from "./limits.ts";
import { readBounded } from "./read-file.ts";

export interface TableRow {
  /** Where it ends in the file. */
  line: number;
  cells: Record<string, string>;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** A report may have a title and notes above its header. */
const HEADER_WITHIN = 30;
const TOTAL = /^((grand |sub-?)?totals?|sum|summe|gesamt|合计|总计|合計):?$/i;
const UNIT = /^[([]?[\p{Sc}%]?[)\]]?$/u;

const unfit = (message: string, hint: string): RdpError => new RdpError("flow_invalid", message, hint);
const tooMany = (path: string, most: number, what: string): RdpError =>
  new RdpError(
    "limit_exceeded",
    `${path} has over ${most} ${what}.`,
    "Split it, or remove what is not needed.",
  );

export async function readCsv(path: string, wanted: string[], encoding?: string): Promise<TableRow[]> {
  const text = decode(await readBounded(path, MAX_CSV_BYTES), encoding);
  if (text !== undefined) return parseCsv(path, text, wanted);
  throw unfit(
    `${path} is not text in ${encoding ?? "UTF-8"}.`,
    "Save it as “CSV UTF-8”, or give `foreach` its `encoding`, such as windows-1252.",
  );
}

/** The rows below the header, which is the first line that has every `wanted` column. Cells stay text. */
export function parseCsv(path: string, text: string, wanted: string[]): TableRow[] {
  const bytes = Buffer.from(text);
  const { delimiter, names, line: headerLine } = findHeader(path, bytes, wanted);
  const folded = names.map(foldName);
  const needed = wanted.map((name) => folded.indexOf(foldName(name)));
  const twice = wanted.find((name, at) => folded.lastIndexOf(foldName(name)) !== needed[at]);
  if (twice) throw unfit(`${path}:${headerLine}: two columns are named “${twice}”.`, "Rename one of them.");

  const rows: TableRow[] = [];
  const take = (cells: string[], line: number): void => {
    if (cells.length > MAX_COLUMNS) throw tooMany(path, MAX_COLUMNS, "columns");
    const isHeaderAgain = names.every((name, at) => name === (cells[at] ?? ""));
    if (line <= headerLine || isHeaderAgain) return;
    if (cells.slice(names.length).some(Boolean) || needed.some((at) => at >= cells.length)) {
      throw unfit(
        `${path}:${line}: the row has ${cells.length} cells, and the header has ${names.length}.`,
        `Put quotes around a cell with ${JSON.stringify(delimiter)} in it, and remove lines that are not rows.`,
      );
    }
    if (rows.length >= MAX_ROWS) throw tooMany(path, MAX_ROWS, "rows");
    if ((rows.length + 1) * names.length > MAX_CELLS) throw tooMany(path, MAX_CELLS, "cells");
    rows.push({ line, cells: Object.fromEntries(names.map((name, at) => [name, cells[at] ?? ""])) });
  };
  try {
    eachRecord(path, bytes, { delimiter }, take);
  } catch (error) {
    if (error instanceof RdpError) throw error;
    throw unfit(`${path} is not valid CSV. ${messageOf(error)}.`, "Save it anew from the spreadsheet.");
  }
  const stray = rows.find(({ cells }) => isNoRow(Object.values(cells)));
  if (!stray) return rows;
  throw unfit(
    `${path}:${stray.line}: this looks like a line of totals or of units.`,
    "Remove it, so that it is not entered as a row.",
  );
}

function isNoRow(cells: string[]): boolean {
  const isTotal = TOTAL.test(cells.find(Boolean) ?? "");
  return cells.includes("") && (isTotal || cells.every((cell) => UNIT.test(cell)));
}

function eachRecord(
  path: string,
  bytes: Buffer,
  options: Options,
  take: (cells: string[], line: number) => void,
): void {
  parse(bytes, {
    ...options,
    // Left to find this out, the parser is slow until the first line ends, and knows no other ending after it.
    record_delimiter: ["\r\n", "\n", "\r"],
    // What follows becomes one cell.
    ignore_last_delimiters: MAX_COLUMNS + 1,
    trim: true,
    relax_column_count: true,
    relax_quotes: true,
    skip_empty_lines: true,
    on_record(cells, { lines, invalid_field_length: uneven }) {
      // The parser makes an Error for each line that is not as wide as the first, which takes long.
      if (uneven > MAX_ROWS + HEADER_WITHIN) throw tooMany(path, MAX_ROWS, "rows");
      if (cells.some((cell) => cell.trim())) take(cells, lines);
      return null;
    },
  });
}

interface Header {
  delimiter: string;
  names: string[];
  line: number;
  /** The wanted columns that it does not have. */
  lacking: string[];
}

function findHeader(path: string, bytes: Buffer, wanted: string[]): Header {
  const candidates: Header[] = [];
  for (const delimiter of DELIMITERS) {
    try {
      eachRecord(path, bytes, { delimiter, to_line: HEADER_WITHIN }, (cells, line) => {
        const names = cells.slice(0, cells.findLastIndex(Boolean) + 1);
        const folded = new Set(names.map(foldName));
        const lacking = wanted.filter((name) => !folded.has(foldName(name)));
        candidates.push({ delimiter, line, names, lacking });
      });
    } catch {
      // Quotes make no sense with the wrong delimiter. With the right one, the full reading reports them.
    }
  }
  const [best] = candidates.sort(
    (a, b) => a.lacking.length - b.lacking.length || a.line - b.line || b.names.length - a.names.length,
  );
  if (best?.lacking.length === 0) return best;
  if (!best) throw unfit(`${path} is empty.`, "It needs a header row.");
  throw unfit(
    `${path} has no column “${best.lacking.join("” or “")}”. Line ${best.line} has ${best.names.join(", ").slice(0, 500)}.`,
    "Name the columns in the flow as the header does.",
  );
}
