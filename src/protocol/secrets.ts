export const SECRET_PREFIX = "RDPCLI_SECRET_";

const MASK = "[secret]";
/** A title or a tree may show only a part of a value, so any run this long counts as the secret. */
const RUN = 8;
/** What OCR takes for each other. One such slip would otherwise leave the characters around it in view. */
const LOOKALIKES = ["0o", "1il|"];
/** What callers pass back or branch on, which a short secret could otherwise garble. */
const NOT_PROSE =
  /^(session|observation|code|reason|state|control|type|format|matched|source|ref|url|path|file_root|(\w+_)?ids?|\w+_path)$/;

/** Takes secrets out of replies. */
export class SecretMask {
  /** Patterns, with how many characters each takes. */
  readonly #runs = new Map<string, number>();
  #pattern: RegExp | undefined;

  add(secret: string): void {
    const isLong = [...secret].length >= RUN;
    const unaccented = secret
      .normalize("NFD")
      .replaceAll(/[\u0300-\u036f]/g, "")
      .normalize();
    // Read loosely, a short secret would be found in common words.
    for (const form of [secret, JSON.stringify(secret).slice(1, -1), ...(isLong ? [unaccented] : [])]) {
      const characters = [...form].map((character) => patternOf(character, isLong));
      for (let start = 0; start <= Math.max(0, characters.length - RUN); start++) {
        const run = characters.slice(start, start + RUN);
        this.#runs.set(run.join(""), run.length);
      }
    }
    const longestFirst = [...this.#runs].sort(([, a], [, b]) => b - a).map(([run]) => run);
    // Looking ahead finds runs that overlap.
    this.#pattern = new RegExp(`(?=(${longestFirst.join("|")}))`, "giu");
  }

  /** A copy of JSON data with every secret masked. */
  apply<T>(data: T): T {
    const pattern = this.#pattern;
    if (!pattern) return data;
    const walk = (value: unknown): unknown => {
      if (typeof value === "string") return masked(value, pattern);
      if (Array.isArray(value)) return value.map(walk);
      if (typeof value !== "object" || value === null) return value;
      return Object.fromEntries(
        Object.entries(value).map(([key, inner]) => [
          key,
          typeof inner === "string" && NOT_PROSE.test(key) ? inner : walk(inner),
        ]),
      );
    };
    return walk(data) as T;
  }
}

function patternOf(character: string, isLoose: boolean): string {
  const alike = isLoose && LOOKALIKES.find((group) => group.includes(character.toLowerCase()));
  return alike ? `[${alike}]` : RegExp.escape(character);
}

function masked(text: string, pattern: RegExp): string {
  let result = "";
  let end = 0;
  for (const { index, 1: run = "" } of text.matchAll(pattern)) {
    if (index >= end) result += text.slice(end, index) + MASK;
    end = Math.max(end, index + run.length);
  }
  return result + text.slice(end);
}
