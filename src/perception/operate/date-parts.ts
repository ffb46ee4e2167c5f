import { partsOfDate } from "./values.ts";

/** One of the spin boxes that a browser's field for a date or a time is made of. */
export interface Part {
  /** Its highest value. Its name and its place depend on the user's locale, so this tells what it is for. */
  most: number;
  isFixed: boolean;
}

/** What goes into a part, and whether the focus stays there once it has been typed. */
interface Filling {
  digits: string;
  stays?: boolean;
}

const ISO =
  /^(?:(?<year>\d{4})-(?:W(?<week>\d\d)|(?<month>\d\d)(?:-(?<day>\d\d))?))?(?:(?:^|[T ])(?<time>(?:[01]?\d|2[0-3])(?::\d\d){1,2}))?$/;
const [HALVES, MONTHS, MILLISECONDS, FOUR_DIGITS] = [2, 12, 999, 9999];

/**
 * The number that each part has for an ISO date, month, week or time, and the keys that put them there.
 * Undefined for any other value, for one of another kind than the field, and if parts cannot be told apart.
 */
export function fillingOf(value: string, parts: Part[]): { numbers: number[]; keys: string } | undefined {
  const { year, week, month, day, time } = ISO.exec(value)?.groups ?? {};
  const count = [year, week, month, day].filter(Boolean).length;
  if ((!year && !time) || count > parts.length) return undefined;
  const limits = parts.map(({ most }) => most);
  const ofDate = year ? dateIn(limits.slice(0, count), year, week ?? day, month) : [];
  const ofTime = time ? timeIn(limits.slice(count), time) : [];
  if (!ofDate || !ofTime || ofDate.length + ofTime.length !== parts.length) return undefined;
  const fillings = [...ofDate, ...ofTime];
  const keys = fillings
    .filter((_, at) => !parts[at]?.isFixed)
    .map(({ digits, stays }) => digits + (stays ? "\t" : ""));
  return { numbers: fillings.map(({ digits }) => Number(digits)), keys: keys.join("").trimEnd() };
}

/** `other` is a day or a week. */
function dateIn(limits: number[], year: string, other?: string, month?: string): Filling[] | undefined {
  const fillings = limits.flatMap((most): Filling[] => {
    if (most > MILLISECONDS) return [{ digits: year, stays: most > FOUR_DIGITS }];
    // Without a day, a month is chosen among names.
    const digits = month && most <= MONTHS ? month : other;
    return digits ? [{ digits, stays: !other }] : [];
  });
  const count = (test: (most: number) => boolean): number => limits.filter(test).length;
  const isClear =
    count((most) => most > MILLISECONDS) === 1 && count((most) => most <= MONTHS) === (month ? 1 : 0);
  return isClear ? fillings : undefined;
}

function timeIn(limits: number[], time: string): Filling[] | undefined {
  const [hour = 0, ...rest] = time.split(":").map(Number);
  const [most = 0, ...others] = limits.filter((each) => each !== HALVES);
  const halves = limits.length - others.length - 1;
  const isClear =
    (halves === 1 || (halves === 0 && most !== 12)) && limits.every((each) => each <= MILLISECONDS);
  if (!isClear || rest.slice(others.length).some(Boolean)) return undefined;
  // Some clocks of 12 hours count from 0 to 11.
  const numbers = [halves ? hour % 12 || (most === 11 ? 0 : 12) : hour, ...rest];
  return limits.map((limit) =>
    limit === HALVES
      ? { digits: hour < 12 ? "1" : "2", stays: true }
      : { digits: String(numbers.shift() ?? 0).padStart(limit === MILLISECONDS ? 3 : 2, "0") },
  );
}

/** A browser's field shows a day such as 31 February, but gives its page nothing. */
export function isImpossibleDay(value: string, parts: Part[]): boolean {
  const numbers = fillingOf(value, parts)?.numbers ?? partsOfDate(value).map(Number);
  const upTo = (from: number, to: number): number | undefined =>
    numbers[parts.slice(0, 3).findIndex(({ most }) => most > from && most <= to)];
  const [month, day, year] = [
    upTo(0, MONTHS),
    upTo(MONTHS, 31),
    upTo(MILLISECONDS, Number.POSITIVE_INFINITY),
  ];
  return Boolean(year && month && day && day > new Date(Date.UTC(year, month, 0)).getUTCDate());
}
