import { stringify } from "csv-stringify/sync";
import { asText } from "./format/template.ts";
import type { Row } from "./store/summary.ts";

/** Rows as a CSV file in which a spreadsheet finds no formula. */
export function rowsAsCsv(rows: (Row & { profile?: string })[]): string {
  const results = [...new Set(rows.flatMap((row) => Object.keys(row.results ?? {})))];
  const places = (["profile", "loop"] as const).filter((name) =>
    rows.some((row) => row[name] !== rows[0]?.[name]),
  );
  const lines = rows.map((row) => [
    ...places.map((name) => row[name]),
    ...[row.key, row.state, row.error?.message],
    ...results.map((name) => row.results?.[name]),
  ]);
  const cells = [[...places, "key", "state", "error", ...results], ...lines].map((line) => line.map(inert));
  return stringify(cells, { bom: true, quoted: true, record_delimiter: "windows" });
}

/** Spreadsheets skip blanks before they look for a formula, which the library's own escape does not allow for. */
function inert(value: unknown): string {
  const text = asText(value);
  return /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/.test(text) ? `'${text}` : text;
}
