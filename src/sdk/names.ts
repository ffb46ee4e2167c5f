export function camelCase(name: string): string {
  return name.replaceAll(/_([a-z\d])/g, (_, letter: string) => letter.toUpperCase());
}

export function snakeCase(name: string): string {
  return name.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** A copy of JSON data with its keys spelt anew, except inside the fields that `isVerbatim` picks. */
export function respelt(
  value: unknown,
  spell: (key: string) => string,
  isVerbatim: (key: string) => boolean,
): unknown {
  if (Array.isArray(value)) return value.map((item) => respelt(item, spell, isVerbatim));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [
      spell(key),
      isVerbatim(key) ? inner : respelt(inner, spell, isVerbatim),
    ]),
  );
}
