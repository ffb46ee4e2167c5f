/** Whether a field that shows `shown` has taken `wanted`, allowing for what fields add of their own accord. */
export function hasTaken(wanted: string, shown: string, role: string): boolean {
  if (wanted === shown) return true;
  // A browser gives its page nothing while a part is empty.
  if (role === "date" && shown.includes("--")) return false;
  // A spreadsheet makes a number of a postcode or a telephone number, unless an apostrophe comes first.
  if (role === "cell" && /^(0\d|\+)\d*$|^'/.test(wanted)) return wanted.replace(/^'/, "") === shown;
  const number = numberOf(wanted);
  if (role === "slider" || (role !== "textbox" && role !== "combobox" && number !== undefined))
    return number !== undefined && numbersIn(shown).includes(number);
  if (role !== "textbox" && isDate(shown)) return keysOfDate(wanted) === keysOfDate(shown);
  // An amount of money gets its two decimals.
  if (number !== undefined && /[.,]\d\d\D*$/.test(shown) && numbersIn(shown).includes(number)) return true;
  return isDressed(wanted, shown);
}

/** Whether it has several numbers, as `24.12.2027`, `3 May 2027` and `9:30 PM` do. */
export function isDate(text: string): boolean {
  return /\d\D+\d/.test(text) && numbersIn(text).length === 0;
}

export function partsOfDate(text: string): string[] {
  return text.match(/\d+|\p{L}+/gu) ?? [];
}

function keysOfDate(text: string): string {
  return partsOfDate(text.toLowerCase())
    .map((part) => part.replace(/^0+(?=\d)/, ""))
    .join();
}

/** A plain number, with a point or a comma before its fraction. */
export function numberOf(text: string): number | undefined {
  return /^[-+]?\d+([.,]\d+)?$/.test(text) ? Number(text.replace(",", ".")) : undefined;
}

/** What the one number between a prefix and a suffix may mean, as in `$1,200.50` or `1.200,50 €`. */
function numbersIn(text: string): number[] {
  const [, sign = "", digits] = /^([^\d]*)(\d(?:[\d.,'\s]*\d)?)[^\d]*$/.exec(text) ?? [];
  if (digits === undefined) return [];
  const plain = digits.replaceAll(/['\s]/g, "");
  return [
    /^(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$/.test(plain) && plain.replaceAll(",", ""),
    /^(\d+|\d{1,3}(\.\d{3})+)(,\d+)?$/.test(plain) && plain.replaceAll(".", "").replace(",", "."),
  ].flatMap((each) => (each ? [Number(each) * (/[-−]/.test(sign) ? -1 : 1)] : []));
}

/** A mask puts brackets, dashes and blanks between what was typed. A point or a sign would make another number. */
function isDressed(wanted: string, shown: string): boolean {
  if (numberOf(shown) !== undefined) return false;
  const left = [...wanted];
  for (const character of shown) {
    if (character === left[0]) left.shift();
    else if (!/[ ()\-_./:]/.test(character)) return false;
  }
  return left.length === 0;
}
