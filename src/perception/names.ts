/** A name that differs only in case, in the marks that menus and labels end with, or by a shortcut. */
export const SAME = 0.9;
export const PART = 0.6;
const NEAR_ENOUGH = 0.4;

export function folded(name: string): string {
  return name
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll(/\s+/g, " ")
    .replace(/ ?\((?:(?:ctrl|alt|shift)\+[^()]+|[_&]?[a-z](?<=[^ -~] ?\(.{1,2}))\)(?=[ .:]*$)/, "")
    .replaceAll(/[‘’]/g, "'")
    .replace(/(\.\.\.|:) ?$/, "")
    .trim();
}

/** 1 for the very name, `SAME` for as good as that, less for a name that contains it, and otherwise 0. */
export function likeness(wanted: string, name: string): number {
  if (wanted === name) return 1;
  const [part, whole] = [folded(wanted), folded(name)];
  if (!part) return 0;
  // A function key may be left out, but it is all that tells "Next (F3)" from "Next (F8)".
  const isSame = part === whole || part === whole.replace(/ \(f\d\d?\)$/, "");
  return isSame ? SAME : whole.includes(part) ? PART : 0;
}

/** The share of their pairs of letters that two names have in common. */
export function nearness(a: string, b: string): number {
  const pairsOf = (name: string): Set<string> => {
    const padded = ` ${folded(name).slice(0, 200)} `;
    return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
  };
  const [ours, theirs] = [pairsOf(a), pairsOf(b)];
  return (2 * ours.intersection(theirs).size) / (ours.size + theirs.size);
}

/** The one of `known` that a mistyped name most likely stands for, if any is near enough. */
export function likeliest(given: string, known: Iterable<string>): string | undefined {
  const [best] = [...known].sort((a, b) => nearness(given, b) - nearness(given, a));
  return best !== undefined && nearness(given, best) >= NEAR_ENOUGH ? best : undefined;
}

/** The first line of a text that has these as whole words, in any letter case. Chinese has no spaces to go by. */
export function lineWith(words: string, text: string): string | undefined {
  const plain = (given: string): string => given.normalize("NFKC").toLowerCase().replaceAll(/\s+/g, " ");
  const letter = String.raw`[[\p{L}\p{N}]--\p{Script=Han}]`;
  const border = String.raw`(?!(?<=${letter})${letter}|(?<=\d)[.,]\d|(?<=\d[.,])\d)`;
  const pattern = new RegExp(border + RegExp.escape(plain(words)) + border, "v");
  return text.split("\n").find((line) => pattern.test(plain(line)));
}
