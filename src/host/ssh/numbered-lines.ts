/** Each line that is not empty, with its number. No list of them all is made. */
export function* linesOf(text: string): Generator<[line: string, number: number]> {
  for (let [start, number] = [0, 1]; start < text.length; number++) {
    const found = text.indexOf("\n", start);
    const end = found < 0 ? text.length : found;
    if (end > start) yield [text.slice(start, end), number];
    start = end + 1;
  }
}
