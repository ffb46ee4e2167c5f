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

/**
 * An ISO date, time or both, as a browser's field shows it in the user's locale. `limits` has the highest
 * value of each of the field's parts, which tells them apart. Any other value is left as it is.
 */
export function inFieldOrder(value: string, limits: number[]): string {
  const [, year, month, day, hour, ...rest] =
    /^(?:(\d{4})-(\d\d)-(\d\d))?(?:(?:^|[T ])([01]?\d|2[0-3]):(\d\d)(?::(\d\d))?)?$/.exec(value) ?? [];
  const [ofDate, ofTime] = [limits.slice(0, year ? 3 : 0), limits.slice(year ? 3 : 0)];
  if ((!year && !hour) || Boolean(year) !== limits.some((most) => most > 999)) return value;
  const date = ofDate.map((most) => (most > 31 ? year : most > 12 ? day : month)).join("/");
  if (!hour) return date;
  const hasHalves = ofTime.includes(2);
  const hours = String(hasHalves ? Number(hour) % 12 || 12 : Number(hour)).padStart(2, "0");
  const hasSeconds = ofTime.filter((most) => most === 59).length > 1;
  const [minutes, seconds = "00"] = rest;
  const clock = [hours, minutes, ...(hasSeconds || seconds !== "00" ? [seconds] : [])].join(":");
  const time = hasHalves ? `${clock} ${Number(hour) < 12 ? "AM" : "PM"}` : clock;
  return date ? `${date}, ${time}` : time;
}

/** A browser's field shows a day such as 31 February, but gives its page nothing. */
export function isImpossibleDay(value: string, limits: number[]): boolean {
  const parts = partsOfDate(value).map(Number);
  const [year, month, day] = [
    (most: number) => most > 999,
    (most: number) => most === 12,
    (most: number) => most === 31,
  ].map((test) => parts[limits.findIndex(test)]);
  return Boolean(year && month && day && day > new Date(Date.UTC(year, month, 0)).getUTCDate());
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
