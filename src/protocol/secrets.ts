export const SECRET_PREFIX = "RDPCLI_SECRET_";

const MASK = "[secret]";
/** A title or a tree may show only a part of a value, so any run this long counts as the secret. */
const RUN = 8;
/** What callers pass back or branch on, which a short secret could otherwise garble. */
const NOT_PROSE =
  /^(session|observation|code|reason|state|control|type|format|matched|source|ref|url|path|file_root|(\w+_)?ids?|\w+_path)$/;

/** Takes secrets out of replies. */
export class SecretMask {
  readonly #runs = new Set<string>();
  #pattern: RegExp | undefined;

  add(secret: string): void {
    for (const form of [secret, JSON.stringify(secret).slice(1, -1)]) {
      const characters = [...form];
      for (let start = 0; start <= Math.max(0, characters.length - RUN); start++) {
        this.#runs.add(characters.slice(start, start + RUN).join(""));
      }
    }
    const escaped = [...this.#runs].map((run) => run.replaceAll(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
    // Looking ahead finds runs that overlap.
    this.#pattern = new RegExp(`(?=(${escaped.sort((a, b) => b.length - a.length).join("|")}))`, "giu");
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

function masked(text: string, pattern: RegExp): string {
  let result = "";
  let end = 0;
  for (const { index, 1: run = "" } of text.matchAll(pattern)) {
    if (index >= end) result += text.slice(end, index) + MASK;
    end = Math.max(end, index + run.length);
  }
  return result + text.slice(end);
}
