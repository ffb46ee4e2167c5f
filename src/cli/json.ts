/**
 * Reads a flag's JSON. Windows PowerShell drops the double quotes in a program's arguments, so a value that has none
 * may put its strings in single ones.
 */
export function parseJson(text: string): unknown {
  if (text.includes('"')) return JSON.parse(text);
  return JSON.parse(text.replaceAll(/\\.|'/gs, (sign) => (sign === "'" ? '"' : sign === "\\'" ? "'" : sign)));
}

/** The same JSON in ASCII, which no code page can garble. */
export function toAscii(json: string): string {
  return json.replaceAll(
    /[\x80-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
